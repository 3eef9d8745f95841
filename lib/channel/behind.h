/*
 * behind.h: the marks by which a publisher that has no room asks a reader to say when it has read.
 *
 * A member is behind while its `done` is below its slot's `behind_until`, and publishes to its
 * channels are then refused. The header's `stuck_at` is a mark for everyone: the backlog is full,
 * and the log cannot go on until some reader passes that position.
 *
 * [behind] A publisher raises a mark, then reads the member's progress. The member writes `done`,
 * then reads the marks, and posts NUDGE_ROOM if it has passed one. All are seq_cst, so a publisher
 * that is refused will hear.
 */
#ifndef NUDGE_CHANNEL_BEHIND_H
#define NUDGE_CHANNEL_BEHIND_H

#include "bus/bus.h"
#include "channel/cursor.h"

/* A slow publisher can mark a member that has since parked, and would never pass the mark. */
static inline bool behind_is_marked(struct slot *slot)
{
	uint64_t until = LOAD(slot->behind_until, seq_cst); /* [behind] */

	return LOAD(slot->done, seq_cst) < until &&
	       cursor_state(LOAD(slot->cursor, seq_cst)) != PARKED;
}

static inline bool behind_crosses(uint64_t from, uint64_t to, shared64 *mark)
{
	uint64_t at = LOAD(*mark, seq_cst); /* [behind] */

	return from < at && at <= to;
}

/* Whether a member whose `done` has just gone @from one position @to another has passed a mark. */
static inline bool behind_passes_mark(const struct nudge_bus *bus, struct slot *slot, uint64_t from,
                                      uint64_t to)
{
	return behind_crosses(from, to, &slot->behind_until) ||
	       behind_crosses(from, to, &bus->header->stuck_at);
}

#endif
