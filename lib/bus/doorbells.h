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

/* The two ends of a pipe. An eventfd is both read and written through `read`; `write` is NO_FD. */
struct doorbell {
	struct fd read, write;
};

/* Constant once made. All zero if the bus has none. */
struct doorbells {
	enum doorbell_kind kind;
	uint32_t count;
	struct doorbell *of_slot;
};

/* Makes @count doorbells in the all-zero @doorbells, which the caller closes even after failure. */
int nu_doorbells_make(struct doorbells *doorbells, enum doorbell_kind kind, uint32_t count);

/* The same, but duplicates @origin's fds, so that nudge_bus_attach()'s handle has its own. */
int nu_doorbells_copy(struct doorbells *doorbells, const struct doorbells *origin);

void nu_doorbells_close(struct doorbells *doorbells);

#endif
