/*
 * reclaim.h: making room in the log, and saying who is behind when there is none.
 *
 * [behind] A publisher raises a mark (a slot's behind_until, or stuck_at), then reads the member's
 * progress. The member writes `done`, then reads the marks, and sends NUDGE_ROOM if it has passed
 * one. All are seq_cst, so a publisher that is refused will hear.
 */
#ifndef NUDGE_CHANNEL_RECLAIM_H
#define NUDGE_CHANNEL_RECLAIM_H

#include "channel/log.h"
#include "member.h"

/* A late mark can land on a member that has parked, which would never read past it. */
static inline bool slot_is_behind(struct slot *slot)
{
	uint64_t until = LOAD(slot->behind_until, seq_cst); /* [behind] */

	return LOAD(slot->done, seq_cst) < until &&
	       cursor_state(LOAD(slot->cursor, seq_cst)) != PARKED;
}

/* Whether a member of @me's audience is behind. It is then the writer's held_by. */
bool nu_reclaim_refuses(struct nudge_member *me);

/*
 * Raises tail towards @need, moving readers out of the way. Returns 0 if it is worth looking for
 * room again; or -EAGAIN, with the member that is in the way in the writer's held_by.
 */
int nu_reclaim(struct nudge_member *me, uint64_t need);

#endif
