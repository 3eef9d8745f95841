/* dispatch.h: the dispatches that the library makes for itself. */
#ifndef NUDGE_MEMBER_DISPATCH_H
#define NUDGE_MEMBER_DISPATCH_H

#include "member/member.h"

/*
 * Called in NUDGE_LATCH_SIGNAL's signal handler, which keeps errno: runs the handlers of the
 * application's reasons.
 */
void nu_dispatch_in_signal(struct nudge_member *me);

/*
 * Runs the same handlers from nudge_barrier_wait(), and leaves every other reason pending. Returns
 * false if a barrier had to be left too, for a reason or a message that only the host can take, or
 * if the slot is lost.
 */
bool nu_dispatch_in_barrier_wait(struct nudge_member *me);

#endif
