/*
 * cursor.h: where a member is in the log, and whether publishers have to wake it.
 *
 *	63                  3     2     1     0
 *	|      position      | dropped | state |
 *
 *	ACTIVE --it finds the log's end--> PARKING --that is still the end--> PARKED
 *	PARKING --it finds a batch after all--> ACTIVE
 *	PARKING or PARKED --a publisher has a batch for it--> ACTIVE
 *
 * A parked member does not follow the log, and does not keep tail from rising: whoever has a batch
 * for it unparks it there. So the traffic of other channels costs it nothing. A PARKING member may
 * have missed a batch, so unparking keeps its position.
 *
 * From before it parks until its next fetch a member is idle: it has its bit in BITMAP_IDLE. So a
 * publisher whose readers are all busy need not look at their slots.
 *
 * The member has copied all that it wants from below its position. What it wants from there up to
 * tail is in the backlog, and the rest is in the log. `dropped` says that a publisher has moved the
 * position past batches of a NUDGE_MEMBER_DROP member, which has yet to be given their gap.
 *
 * [park] A publisher commits, then reads the idle bit and the cursor. A reader sets its idle bit
 * and PARKING, then reads the log's entry. All are seq_cst, so one of them sees the other.
 */
#ifndef NUDGE_CHANNEL_CURSOR_H
#define NUDGE_CHANNEL_CURSOR_H

#include "base/packed.h"
#include "bus/segment.h"

FIELD(CURSOR_STATE, 0, 2);
FIELD(CURSOR_DROPPED, FIELD_END(CURSOR_STATE), 1);
FIELD(CURSOR_POSITION, FIELD_END(CURSOR_DROPPED), 61);
_Static_assert(FIELD_END(CURSOR_POSITION) == 64, "a cursor is full");

/* Positions never wrap. Only a damaged segment has one as high as this. */
#define MAX_POSITION (UINT64_C(1) << 60)
_Static_assert(MAX_POSITION < FIELD_MAX(CURSOR_POSITION), "a cursor can pass every position");

enum cursor_state {
	PARKED,
	PARKING,
	ACTIVE
};

static inline uint64_t cursor_make(uint64_t position, enum cursor_state state)
{
	return FIELD_PUT(position, CURSOR_POSITION) | FIELD_PUT(state, CURSOR_STATE);
}

static inline uint64_t cursor_position(uint64_t cursor)
{
	return FIELD_GET(cursor, CURSOR_POSITION);
}

static inline enum cursor_state cursor_state(uint64_t cursor)
{
	return FIELD_GET(cursor, CURSOR_STATE);
}

static inline bool cursor_has_dropped(uint64_t cursor)
{
	return FIELD_GET(cursor, CURSOR_DROPPED);
}

/* Whether its member may yet want something from below @position. */
static inline bool cursor_is_before(uint64_t cursor, uint64_t position)
{
	return cursor_state(cursor) != PARKED && cursor_position(cursor) < position;
}

#endif
