/* wait.c: waiting for reasons: first by spinning, then by sleeping on the latch. */
#include "member/wait.h"

#include "member/descriptor.h"
#include "member/take.h"
#include "os/deadline.h"

uint32_t nu_wait_prepare_sleep(struct nudge_member *me)
{
	nu_reader_park_if_deferred(&me->reader);
	return sleeper_arm(&me->sleeper);
}

void nu_wait_finish_sleep(struct nudge_member *me, uint32_t armed)
{
	if (unlikely(member_check(me))) /* the sleep word may be the next owner's by now */
		return;
	sleeper_finish(&me->sleeper, armed);
	if (!reader_has_messages(&me->reader) && counters_clear_publish_woke(&me->seat))
		counters_add(&me->seat, COUNT_UNNECESSARY, 1);
}

static int sleep_until(struct nudge_member *me, struct goal goal, int64_t deadline)
{
	for (;;) {
		uint32_t armed = nu_wait_prepare_sleep(me);
		int error =
			wait_is_over(me, goal) ? 0 : sleeper_block(&me->sleeper, armed, deadline);

		nu_wait_finish_sleep(me, armed);
		if (wait_is_over(me, goal))
			return 0;
		if (error || deadline_passed(deadline))
			return error ? error : -ETIMEDOUT;
	}
}

static bool spin(struct nudge_member *me, uint64_t reasons, int64_t deadline)
{
	struct spinner *spinner = &me->spinner;

	nu_spinner_begin(spinner, member_news(me) & reasons);
	while (spinner_is_before(spinner, deadline))
		if (nu_spinner_rest(spinner, &me->reader, reasons))
			return true;
	spinner_cancel(spinner);
	return false;
}

static int spin_or_sleep(struct nudge_member *me, struct goal goal, int64_t deadline)
{
	if (wait_may_spin(me, deadline) && spin(me, goal.reasons, deadline))
		return 0;
	if (wait_is_over(me, goal))
		return 0;
	return deadline == AT_ONCE ? -ETIMEDOUT : sleep_until(me, goal, deadline);
}

/* A sleep may have drained the fd, and a host may wait in answer to an edge. */
static void settle_if_polled(struct nudge_member *me)
{
	if (sleeper_is_polled(&me->sleeper))
		nu_descriptor_settle(me);
}

int nu_wait_for(struct nudge_member *me, struct goal goal, int64_t deadline)
{
	int error = spin_or_sleep(me, goal, deadline), slot_error = member_check(me);

	if (slot_error)
		return slot_error;
	settle_if_polled(me);
	return error;
}

struct goal nu_wait_begin(struct nudge_member *me)
{
	take_recover(me);
	taker_host_waits(&me->taker, sleeper_has_host_handler(&me->sleeper));
	return (struct goal){member_own_reasons(me, ANY_REASON), me->taker.reported};
}

int nu_wait_end(struct nudge_member *me, int error, uint64_t *reasons)
{
	int slot_error = member_check(me);

	if (reasons)
		*reasons = 0;
	if (unlikely(slot_error))
		return slot_error;
	if (!error)
		taker_report_interruptions(&me->taker);
	if (error || !reasons) {
		settle_if_polled(me);
		return error;
	}
	*reasons = nu_take_for_host(me);
	member_begin_turn(me, *reasons, false);
	return 0;
}

/* The wait is cut at the reminder's time, and the next round then finds its reasons pending. */
static NOINLINE int wait_with_reminder(struct nudge_member *me, struct goal goal, int64_t deadline)
{
	for (;;) {
		int64_t until = nu_reminder_heed(&me->reminder, deadline);
		int error = spin_or_sleep(me, goal, until);

		if (error != -ETIMEDOUT || until == deadline)
			return error;
	}
}

int nudge_wait(struct nudge_member *me, int64_t timeout, uint64_t *reasons)
{
	int error = member_check(me);

	if (likely(!error)) {
		struct goal goal = nu_wait_begin(me);
		int64_t deadline = deadline_after(timeout);

		error = reminder_is_noted(&me->reminder) ? wait_with_reminder(me, goal, deadline)
		                                         : spin_or_sleep(me, goal, deadline);
	}
	return me ? nu_wait_end(me, error, reasons) : error;
}
