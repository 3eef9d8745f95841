/* barriers.c: the calls that start a barrier, acknowledge one, and wait for one to pass. */
#include "barrier/barrier.h"
#include "member/dispatch.h"
#include "member/take.h"
#include "member/wait.h"
#include "os/deadline.h"
#include "reason/interest.h"
#include "wait/deadlock.h"

int nudge_barrier_start(struct nudge_member *me, uint64_t reasons, uint64_t *barrier)
{
	int error = barrier && pending_are_apps(reasons) ? member_check(me) : -EINVAL;

	if (error)
		return error;
	*barrier = nu_barrier_begin(&me->seat, reasons);
	/*
	 * A starter is excused from its own barrier. But an acknowledgement covers the earlier ones
	 * too, so if it has yet to act on one of those it must take this one like anybody else.
	 */
	bool excused = acks_latest(&me->seat) == *barrier - 1;

	if (excused) {
		nu_acks_make(&me->seat, *barrier);
		taker_make_due(&me->taker, *barrier);
	}
	return nu_barrier_post(&me->seat, excused);
}

uint64_t nudge_barrier_due(const struct nudge_member *me)
{
	return me ? taker_barrier_due(&me->taker) : 0;
}

int nudge_barrier_ack(struct nudge_member *me, uint64_t barrier)
{
	int error = member_check(me);

	if (error)
		return error;
	if (barrier > taker_barrier_due(&me->taker))
		return -EINVAL;
	if (barrier == taker_barrier_due(&me->taker))
		taker_host_has_acted(&me->taker);
	nu_acks_make(&me->seat, barrier);
	return 0;
}

/*
 * Acknowledges others' barriers while we wait for our own: two waiters that did not would wait for
 * ever. Returns false if one needs something that only the host can do.
 */
static bool serve_others(struct nudge_member *me)
{
	nu_acks_make_if_read(&me->acks, &me->reader);
	if (taker_barrier_due(&me->taker) > acks_latest(&me->seat))
		return false;
	if (!(member_news(me) & NUDGE_BARRIER))
		return true;
	/* Only the host's signal handler can have given the host work without its knowing. */
	if (!sleeper_has_host_handler(&me->sleeper))
		taker_host_has_acted(&me->taker);
	return nu_dispatch_in_barrier_wait(me);
}

/*
 * The loop of nudge_barrier_wait(), which returns how many are late, or an error. Only the last
 * look, at the deadline, fills in @late.
 */
static int wait_for_late(struct nudge_member *me, struct interest *acked, uint64_t barrier,
                         int64_t deadline, nudge_id *late, size_t capacity)
{
	for (;;) {
		bool last = deadline_passed(deadline), served = last || serve_others(me);
		int result = member_check(me); /* a handler may have forked */

		if (result)
			return result;
		struct goal goal = wait_goal(me, NUDGE_ACKED | NUDGE_BARRIER);

		nu_interest_renew(acked);
		result = nu_late_list(&me->late, barrier, late, last ? capacity : 0);
		if (result <= 0 || last)
			return result;
		if (!served)
			return -EINTR;
		deadlock_waits_for(&me->seat, NEEDS_BARRIER, barrier);
		/* A member that dies sends no NUDGE_ACKED, so this also ends to probe. */
		result = nu_wait_for(me, goal, deadline_or_probe(deadline));
		if (result && result != -ETIMEDOUT)
			return result;
	}
}

int nudge_barrier_wait(struct nudge_member *me, uint64_t barrier, int64_t timeout, nudge_id *late,
                       size_t capacity)
{
	int error = late || !capacity ? member_check(me) : -EINVAL;

	if (error)
		return error;
	if (barrier > barrier_latest(me->seat.bus))
		return -EINVAL;
	if (!nu_late_any(&me->late, barrier))
		return 0;
	take_recover(me);
	struct interest acked = nu_interest_begin(&me->seat, NUDGE_ACKED);
	int result = wait_for_late(me, &acked, barrier, deadline_after(timeout), late, capacity);

	if (!member_check(me))
		deadlock_waits_for_nothing(&me->seat);
	if (result > 0) {
		nu_interest_pass_to_host(&acked);
		nu_reminder_note(&me->reminder, NUDGE_ACKED);
	} else {
		nu_interest_end(&acked);
	}
	return result;
}

int nudge_barrier_test(struct nudge_member *me, uint64_t barrier, nudge_id *late, size_t capacity)
{
	return nudge_barrier_wait(me, barrier, 0, late, capacity);
}
