/*
 * reclaim.h: making room in the log, and saying who is in the way when there is none.
 *
 * Tail may pass a batch only when no member wants it from the log. So a publisher that needs room
 * moves the cursors of slow readers itself. What a reader wants goes to its backlog first, or is
 * dropped if it chose that. One CAS both moves the cursor and tells the reader so.
 */
#ifndef NUDGE_CHANNEL_WRITE_RECLAIM_H
#define NUDGE_CHANNEL_WRITE_RECLAIM_H

#include "channel/write/audience.h"

/* Why a publish was refused. */
struct refusal {
	nudge_id held_by;  /* a member that was in the way, or 0 */
	bool pool_ran_out; /* that was the cause, and not the member's backlog_limit */
};

/* Whether a member of the @audience is behind, so that the publish is to be refused. */
bool nu_reclaim_must_refuse(const struct audience *audience, struct refusal *refusal);

/*
 * Raises tail towards the position @need, for a publish to @audience. Returns 0 if it is worth
 * looking for room again; or -EAGAIN, with the @refusal filled in; or -EBADMSG.
 */
int nu_reclaim_up_to(uint64_t need, const struct audience *audience, struct refusal *refusal);

#endif
