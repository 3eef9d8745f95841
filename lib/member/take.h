/*
 * take.h: taking a member's reasons. All of it is async-signal-safe.
 *
 * The caller has passed member_check(), and calls take_recover() before it takes.
 */
#ifndef NUDGE_MEMBER_TAKE_H
#define NUDGE_MEMBER_TAKE_H

#include "member/member.h"

/*
 * Takes the reasons, with those of every barrier up to the one that it puts in @barrier. The caller
 * is between taker_begin() and taker_end(), and decides whether to make that barrier due.
 */
uint64_t nu_take_all(struct nudge_member *me, uint64_t *barrier);

/*
 * Follows taker_end(). If the latch's signal interrupted the take, the signal handler had to put
 * NUDGE_BARRIER back, and nobody would signal again. So this does.
 */
static inline void take_resume_barrier(const struct nudge_member *me)
{
	if (unlikely(me->sleeper.always_armed) && pending_peek(&me->seat) & NUDGE_BARRIER)
		nu_sleeper_interrupt(&me->sleeper);
}

/* A whole take, whose result goes to the host. */
uint64_t nu_take_for_host(struct nudge_member *me);

/* Makes @reasons that were taken pending again. */
void nu_take_put_back(struct nudge_member *me, uint64_t reasons);

/* take_recover(), for a frame that is open. */
void nu_take_recover_open_frame(struct nudge_member *me);

/* If a handler has left by longjmp(), ends its dispatch: what that had in hand is pending again. */
static inline void take_recover(struct nudge_member *me)
{
	if (unlikely(frame_is_open(&me->taker.frame)))
		nu_take_recover_open_frame(me);
}

#endif
