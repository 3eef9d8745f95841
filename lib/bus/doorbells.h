/*
 * doorbells.h: an eventfd or a pipe for each slot of an anonymous or placed bus.
 *
 * Such an fd cannot be opened by name. So the creator makes them all before it forks, and every
 * process of the family inherits the way to wake every other.
 */
#ifndef NUDGE_BUS_DOORBELLS_H
#define NUDGE_BUS_DOORBELLS_H

#include "bus/segment.h"
#include "os/fd.h"

/* A pipe, or an eventfd in `read` alone. */
struct doorbell {
	struct fd read, write;
};

/* Constant once made. All zero if the bus has none. */
struct doorbells {
	enum doorbell_kind kind;
	uint32_t count;
	struct doorbell *of_slot;
};

/* Both return 0 or a negative errno. The caller closes @doorbells even after a failure. */
int nu_doorbells_make(struct doorbells *doorbells, enum doorbell_kind kind, uint32_t count);
int nu_doorbells_copy(struct doorbells *doorbells, const struct doorbells *origin);

void nu_doorbells_close(struct doorbells *doorbells);

#endif
