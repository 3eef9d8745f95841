/* take.c: taking reasons, and looking at them. */
#include "member/take.h"

#include "barrier/barrier.h"
#include "latch/signal.h"
#include "member/descriptor.h"
#include "reason/waiters.h"
#include "wait/deadlock.h"

uint64_t nu_take_all(struct nudge_member *me, uint64_t *barrier)
{
	if (me->sleeper.always_armed)
		nu_descriptor_before_take(me);
	bool has_reminder = reminder_is_noted(&me->reminder);

	if (has_reminder)
		nu_reminder_deliver(&me->reminder);
	/* Only a damaged mask has NUDGE_CHANNEL. */
	uint64_t reasons = barrier_take_reasons(&me->seat, barrier) & ~NUDGE_CHANNEL;

	reasons = member_own_reasons(me, reasons);
	/* A call that was cancelled, or jumped out of, may have left `waits_for` set. */
	deadlock_waits_for_nothing(&me->seat);
	waiters_note_taken(&me->seat, reasons);
	if (has_reminder)
		nu_reminder_end(&me->reminder, reasons);
	if (!reader_has_messages(&me->reader))
		return reasons;
	descriptor_keep_readable(me);
	return reasons | NUDGE_CHANNEL;
}

uint64_t nu_take_for_host(struct nudge_member *me)
{
	bool outermost = taker_begin(&me->taker);
	uint64_t barrier, reasons = nu_take_all(me, &barrier);

	taker_make_due(&me->taker, barrier);
	taker_give_to_host(&me->taker, reasons);
	taker_end(&me->taker, outermost);
	take_resume_barrier(me);
	return reasons;
}

void nu_take_put_back(struct nudge_member *me, uint64_t reasons)
{
	pending_put_back(&me->seat, reasons);
	descriptor_keep_readable(me);
}

/* A signal handler that interrupts this recovers too. At worst a reason then comes twice. */
void nu_take_recover_open_frame(struct nudge_member *me)
{
	if (!nu_frame_is_abandoned(&me->taker.frame))
		return;
	nu_take_put_back(me, taker_in_hand(&me->taker));
	taker_end_abandoned(&me->taker);
	nu_sleeper_interrupt(&me->sleeper); /* putting back runs no signal handler */
}

uint64_t nudge_take(struct nudge_member *me)
{
	if (unlikely(member_check(me)))
		return member_reasons_without_slot(me);
	take_recover(me);
	uint64_t reasons = nu_take_for_host(me);
	bool in_signal = reasons && nu_signal_may_be_in_handler(&me->sleeper);

	member_begin_turn(me, reasons, in_signal);
	if (in_signal)
		taker_note_interruption(&me->taker);
	return reasons;
}

uint64_t nudge_pending(const struct nudge_member *me)
{
	if (unlikely(member_check(me)))
		return member_reasons_without_slot(me);
	/* This call must take nothing, so it adds what a take would first put back or deliver. */
	uint64_t due = reminder_is_noted(&me->reminder) ? nu_reminder_due(&me->reminder) : 0;
	uint64_t in_hand = taker_in_hand(&me->taker);
	bool abandoned = unlikely(in_hand) && nu_frame_is_abandoned(&me->taker.frame);

	return member_news(me) | due | (abandoned ? in_hand : 0);
}
