/* dispatch.c: taking reasons for the handlers, and moving a barrier through acks.h's stages. */
#include "member/dispatch.h"

#include "latch/signal.h"
#include "member/descriptor.h"
#include "member/handlers.h"
#include "member/take.h"

struct dispatch {
	bool outermost;
	bool in_signal;   /* the thread may have been interrupted at any step */
	uint64_t barrier; /* the latest whose reasons were taken, or 0 */
	uint64_t ran;     /* the reasons that were taken and had a handler */
	uint64_t left;    /* the other reasons that were taken */
};

/*
 * The first half: takes the reasons, and runs the handlers of those in @reasons. Returns false if
 * the member has lost its slot meanwhile, and then there is no second half.
 */
static bool take_and_run(struct nudge_member *me, uint64_t reasons, struct dispatch *dispatch)
{
	dispatch->outermost = taker_begin(&me->taker);
	uint64_t taken = nu_take_all(me, &dispatch->barrier);

	/* Asking can be a system call, so it is done only if the answer matters. */
	if (taken || member_holds_back_acks(me))
		dispatch->in_signal |= nu_signal_may_be_in_handler(&me->sleeper);
	member_begin_turn(me, taken, dispatch->in_signal);
	dispatch->ran = nu_handlers_run(me, taken, reasons);
	dispatch->left = taken & ~dispatch->ran;
	return !dispatch->ran || !member_check(me);
}

/*
 * The second half, which returns whether the due barrier has been handled. That is so only when
 * nothing that was taken is still to be acted on, by the host or by a dispatch that this one has
 * interrupted. So the outermost decides for all.
 */
static bool finish(struct nudge_member *me, const struct dispatch *dispatch)
{
	taker_end(&me->taker, dispatch->outermost);
	if (sleeper_is_polled(&me->sleeper))
		nu_descriptor_rest_if_idle(me);
	if (!dispatch->outermost)
		return false;
	/* In this order, or a signal handler could give the host a later barrier in between. */
	uint64_t due = taker_barrier_due(&me->taker);

	SIGNAL_FENCE();
	bool handled = !taker_waits_for_host(&me->taker);

	if (handled && due > acks_latest(&me->seat))
		acks_note_handled(&me->acks, due);
	if (!member_holds_back_acks(me))
		return handled;
	if (dispatch->in_signal)
		nu_acks_make_if_no_messages(&me->acks, &me->reader);
	else
		nu_acks_make_if_read(&me->acks, &me->reader);
	return handled;
}

/* Dispatches every reason, and returns those that are left to the host. */
static uint64_t dispatch_for_host(struct nudge_member *me)
{
	struct dispatch dispatch = {0};

	take_recover(me);
	/* Unless this call may be a handler's, the host is done with what it was given before. */
	if (!me->sleeper.latch->interrupts && !taker_is_busy(&me->taker))
		taker_host_has_acted(&me->taker);
	if (!take_and_run(me, ANY_REASON, &dispatch))
		return member_reasons_without_slot(me);
	bool took_any = dispatch.ran | dispatch.left;

	taker_give_to_host(&me->taker, dispatch.left);
	taker_make_due(&me->taker, dispatch.barrier);
	if (finish(me, &dispatch))
		dispatch.left &= ~NUDGE_BARRIER;
	take_resume_barrier(me);
	if (took_any && dispatch.in_signal)
		taker_note_interruption(&me->taker);
	return dispatch.left;
}

uint64_t nudge_dispatch(struct nudge_member *me)
{
	if (unlikely(member_check(me)))
		return member_reasons_without_slot(me);
	int saved = errno;
	uint64_t left = dispatch_for_host(me);

	errno = saved;
	return left;
}

/* Dispatches the application's reasons, and puts back what is left. False if the slot is lost. */
static bool dispatch_for_library(struct nudge_member *me, struct dispatch *dispatch)
{
	if (!take_and_run(me, NUDGE_APP_REASONS, dispatch))
		return false;
	/* A barrier is put back too, unless all of its reasons are known to have been acted on. */
	if (dispatch->outermost && !(dispatch->left & NUDGE_APP_REASONS) &&
	    !taker_waits_for_host(&me->taker)) {
		taker_make_due(&me->taker, dispatch->barrier);
		dispatch->left &= ~NUDGE_BARRIER;
	}
	nu_take_put_back(me, dispatch->left);
	finish(me, dispatch);
	return true;
}

bool nu_dispatch_in_barrier_wait(struct nudge_member *me)
{
	struct dispatch dispatch = {0};

	if (!dispatch_for_library(me, &dispatch))
		return false;
	if (member_holds_back_acks(me)) {
		/* The host has messages to read first. Its next take shows it the barrier. */
		nu_take_put_back(me, NUDGE_BARRIER);
		return false;
	}
	if (dispatch.left & NUDGE_BARRIER)
		return false;
	take_resume_barrier(me);
	return true;
}

void nu_dispatch_in_signal(struct nudge_member *me)
{
	struct dispatch dispatch = {.in_signal = true};

	/* With no handler there is nothing to interrupt for, so senders may go on coalescing. */
	if (!(handler_table_enabled(&me->handlers) & NUDGE_APP_REASONS) || member_check(me))
		return;
	take_recover(me);
	dispatch_for_library(me, &dispatch);
	if (dispatch.ran)
		taker_note_interruption(&me->taker);
}
