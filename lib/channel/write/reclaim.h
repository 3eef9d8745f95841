/*
 * reclaim.h: making room in the log, by raising tail.
 *
 * Tail may pass a batch that somebody has yet to read only when that is in the backlog. So a
 * publisher that needs room saves such batches itself. It leaves their readers' cursors alone: a
 * member that finds tail ahead of its cursor knows where to look.
 *
 * allowance.h keeps the backlog from filling, if that has room for every member. One that is
 * smaller, by choice or for want of memory, can fill, and then every publish is refused.
 */
#ifndef NUDGE_CHANNEL_WRITE_RECLAIM_H
#define NUDGE_CHANNEL_WRITE_RECLAIM_H

#include "bus/seat.h"
#include "channel/write/audience.h"
#include "channel/write/refusal.h"

/*
 * Raises tail towards the position @need, for the publisher whose @audience that is. Returns 0 if
 * it is worth looking for room again; or -EAGAIN, with the @refusal filled in; or -EBADMSG.
 */
int nu_reclaim_up_to(const struct audience *audience, uint64_t need, struct refusal *refusal);

#endif
