/* dispatch.h: the dispatches that the library makes for itself. */
#ifndef NUDGE_MEMBER_DISPATCH_H
#define NUDGE_MEMBER_DISPATCH_H

#include "member/member.h"

/* The action of NUDGE_LATCH_SIGNAL: runs the handlers of the application's reasons. */
void nu_dispatch_in_signal(struct nudge_member *me);

/*
 * Does the same for a barrier's waiter, and leaves every other reason pending. Returns false if a
 * barrier had to be left too, for a reason or a message that only the host can take.
 */
bool nu_dispatch_barrier(struct nudge_member *me);

#endif
