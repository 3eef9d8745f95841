/* saver.h: saving batches in another member's backlog, whose format is in ../backlog.h. */
#ifndef NUDGE_CHANNEL_WRITE_SAVER_H
#define NUDGE_CHANNEL_WRITE_SAVER_H

#include "bus/record.h"
#include "bus/seat.h"

/* It lives on the stack of one publisher, and saves in ascending order of position. */
struct saver {
	const struct seat *seat; /* the publisher's */
	uint32_t owed_to;        /* the slot that it saves for */
	struct label *label;     /* of the block that it has locked, or NULL */
	uint32_t used;           /* bytes of that block */
};

/* Returns false if the pool has no room, or the log no longer has @position. */
bool nu_saver_save(struct saver *saver, uint64_t position, const struct record *record,
                   uint32_t size);

/* Unlocks its block, if it has one. */
void nu_saver_finish(struct saver *saver);

#endif
