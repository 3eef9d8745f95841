/* handlers.h: running a member's handlers. */
#ifndef NUDGE_MEMBER_HANDLERS_H
#define NUDGE_MEMBER_HANDLERS_H

#include "member/member.h"

/*
 * Runs the handlers of those @reasons that are among the @taken, and returns which had one.
 * Async-signal-safe. If a handler leaves by longjmp(), the rest of what was taken becomes pending
 * again. If one forks, this returns in the child too, so the caller must make a member_check().
 */
uint64_t nu_handlers_run(struct nudge_member *me, uint64_t taken, uint64_t reasons);

#endif
