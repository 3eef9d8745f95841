/*
 * behind.h: what a publisher does about a member that is owed too much.
 *
 * A NUDGE_MEMBER_DROP member has its batches dropped. Any other member gets a mark in its slot's
 * `behind_until`, and is behind until it has read up to that position or parked. Publishes to its
 * channels are refused meanwhile. The member then clears the mark, and posts NUDGE_ROOM.
 * BITMAP_BEHIND is only a hint of the marks, which publishers set and clear.
 *
 * [behind] A publisher writes the mark, then reads the cursor. The member moves its cursor, then
 * reads the mark. All are seq_cst, so a publisher that is refused will hear.
 */
#ifndef NUDGE_CHANNEL_BEHIND_H
#define NUDGE_CHANNEL_BEHIND_H

#include "bus/bus.h"
#include "channel/cursor.h"

static inline bool behind_is_marked(struct slot *slot)
{
	uint64_t mark = LOAD(slot->behind_until, seq_cst); /* [behind] */

	return cursor_is_before(LOAD(slot->cursor, seq_cst), mark); /* [behind] */
}

/* Whether the member in @slot, which the caller has seen present, has chosen to get gaps. */
static inline bool behind_may_drop(struct slot *slot)
{
	return LOAD(slot->flags, relaxed) & NUDGE_MEMBER_DROP; /* [slot] */
}

/*
 * Marks slot @index as behind until @position, which is at most the log's end. A lower mark that it
 * has not reached stays. The caller looks again before it relies on NUDGE_ROOM.
 */
void nu_behind_mark(struct nudge_bus *bus, uint32_t index, uint64_t position);

/*
 * Moves the cursor of @id to @position, leaves it a gap, and wakes it. Returns false, having done
 * nothing, if its cursor is no longer @cursor.
 */
bool nu_behind_drop(struct nudge_bus *bus, nudge_id id, uint64_t cursor, uint64_t position);

/*
 * Only the slot's member calls this, after each move of its cursor, which is now @cursor. Returns
 * whether that has passed the mark: the caller then posts NUDGE_ROOM.
 */
static inline bool behind_pass_mark(struct slot *slot, uint64_t cursor)
{
	uint64_t mark = LOAD(slot->behind_until, seq_cst); /* [behind] */

	if (likely(!mark) || cursor_is_before(cursor, mark))
		return false;
	CAS(slot->behind_until, mark, 0, seq_cst); /* [waiters] A newer mark has to stay. */
	return true;
}

#endif
