/* wait.h: the steps of a wait, for the calls that wait for more than reasons. */
#ifndef NUDGE_MEMBER_WAIT_H
#define NUDGE_MEMBER_WAIT_H

#include "member/member.h"
#include "os/deadline.h"

/*
 * What ends a wait: one of `reasons`, a take by a signal handler that moves the taker's count on
 * from `interruptions`, or the loss of the slot.
 */
struct goal {
	uint64_t reasons;
	uint32_t interruptions;
};

/* Make the goal before testing a condition, so that a take just after the test ends the wait. */
static inline struct goal wait_goal(const struct nudge_member *me, uint64_t reasons)
{
	return (struct goal){reasons, taker_interruptions(&me->taker)};
}

static inline bool wait_is_over(const struct nudge_member *me, struct goal goal)
{
	/* In this order, or a signal handler could take the reasons between the first two looks. */
	return member_news(me) & goal.reasons ||
	       taker_interruptions(&me->taker) != goal.interruptions || member_check(me);
}

/* An always-armed member's senders make their system call whether it spins in a wait or not. */
static inline bool wait_may_spin(const struct nudge_member *me, int64_t deadline)
{
	return deadline != AT_ONCE && !(me->seat.flags & NUDGE_MEMBER_NO_SPIN) &&
	       !me->sleeper.always_armed;
}

/*
 * Blocks until @goal or @deadline, for a call that waits for its own condition. It takes no
 * reasons. Returns 0, -ETIMEDOUT or another error.
 */
int nu_wait_for(struct nudge_member *me, struct goal goal, int64_t deadline);

/*
 * These enclose a wait that the host has asked for. The second takes the @reasons, unless that is
 * NULL or the wait has ended in an @error, and returns the call's result.
 */
struct goal nu_wait_begin(struct nudge_member *me);
int nu_wait_end(struct nudge_member *me, int error, uint64_t *reasons);

/*
 * These enclose one sleep, and the second is given what the first returns. Between them the caller
 * looks for news, and blocks if there is none.
 */
uint32_t nu_wait_prepare_sleep(struct nudge_member *me);
void nu_wait_finish_sleep(struct nudge_member *me, uint32_t armed);

#endif
