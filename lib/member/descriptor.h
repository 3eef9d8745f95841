/*
 * descriptor.h: keeping an always-armed member's latch true to its work.
 *
 * A host that polls edge-triggered is called once for each edge, whatever it then leaves undone.
 * So there is one rule. Every take, dispatch and wait, and every receive that returns 0, leaves a
 * polled member in one of two states:
 *
 * - armed, with its fd drained, so that the next sender makes an edge;
 * - woken since that call began, by a sender or by its own kick, so that the host is called again.
 *
 * A host that polls level-triggered sees the same thing as an fd that is readable while there is
 * work.
 *
 * A polled member spins by kicking itself though it has no work. Each empty take is then one rest
 * of the spin, and the host serves its other fds in between.
 *
 * All of this is async-signal-safe, and keeps errno.
 */
#ifndef NUDGE_MEMBER_DESCRIPTOR_H
#define NUDGE_MEMBER_DESCRIPTOR_H

#include "member/member.h"

/* Whether the host must come back: for news, or for what a handler's jump would leave. */
static inline bool descriptor_has_work(const struct nudge_member *me)
{
	return member_news(me) || taker_in_hand(&me->taker);
}

/* Wakes a polled member that has work and is still armed, as it is if the work came first. */
static inline void descriptor_keep_readable(const struct nudge_member *me)
{
	if (sleeper_is_polled(&me->sleeper) && descriptor_has_work(me))
		nu_sleeper_wake_self(&me->sleeper);
}

/* == For an always-armed member only == */

/* Comes before a take, so that a reason which the take misses makes a wake-up. */
void nu_descriptor_before_take(struct nudge_member *me);

/* Ends a call that takes nothing, and after which the host may sleep. */
void nu_descriptor_settle(struct nudge_member *me);

/* Ends a dispatch, whose kick was needless if the handlers have done all the work. */
void nu_descriptor_rest_if_idle(struct nudge_member *me);

/* Ends a turn that has run out of messages. */
void nu_descriptor_after_turn(struct nudge_member *me);

#endif
