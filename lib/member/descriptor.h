/*
 * descriptor.h: keeping an always-armed member's latch true to its news.
 *
 * The fd that the host polls must be readable while there is news, and should not be otherwise.
 * Both calls are async-signal-safe.
 */
#ifndef NUDGE_MEMBER_DESCRIPTOR_H
#define NUDGE_MEMBER_DESCRIPTOR_H

#include "member/member.h"

/* Makes a polled member's fd readable if it has news. */
static inline void descriptor_keep_readable(const struct nudge_member *me)
{
	if (sleeper_is_polled(&me->sleeper) && member_news(me))
		member_wake_self(me);
}

/* For an always-armed member that has run out of messages: drains its fd, and arms again. */
void nu_descriptor_rearm_if_idle(const struct nudge_member *me);

#endif
