/*
 * handlers.c: the table of handlers. Dispatch reads it under RCU, with no lock. An entry is
 * rewritten only a grace period after its bit left `enabled`, so nothing is ever allocated.
 *
 * [handler] An entry is written, then its bit is set with release; dispatch acquires the bits.
 */
#include "handlers.h"

#include <errno.h>
#include <pthread.h>
#include <urcu/urcu-bp.h>

#include "latch/latch.h"
#include "take.h"

#define HANDLEABLE (NUDGE_APP_REASONS | NUDGE_CHANNEL | NUDGE_ACKED | NUDGE_ROOM)

static bool is_one_reason(uint64_t reason)
{
	return reason & HANDLEABLE && !(reason & (reason - 1));
}

/* Without them a child could wait, inside liburcu, for a thread that only its parent has. */
static void install_fork_hooks(void)
{
	pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}

static void wait_for_dispatchers(struct handlers *handlers)
{
	urcu_bp_synchronize_rcu();
	HANDOFF_TO(handlers);
	(void)handlers;
}

static int claim(struct handlers *handlers, uint64_t reason)
{
	if (!(FETCH_OR(handlers->claimed, reason, acquire) & reason)) /* pairs with nudge_off() */
		return 0;
	if (!(LOAD(handlers->retired, relaxed) & reason)) /* a hint, for the exchange below */
		return -EEXIST;
	if (urcu_bp_read_ongoing())
		return -EDEADLK;
	if (!(FETCH_AND(handlers->retired, ~reason, acquire) & reason)) /* pairs with nudge_off() */
		return -EEXIST;
	wait_for_dispatchers(handlers);
	return 0;
}

static void interrupt_self(struct nudge_member *me)
{
	if (LOAD(me->sleeper.on_signal, relaxed)) /* [listen] */
		nu_signal_wake(me->bus, me->id);
}

int nudge_on(struct nudge_member *me, uint64_t reason, nudge_handler *handler, void *data)
{
	if (!me || !handler || !is_one_reason(reason))
		return -EINVAL;
	int error = claim(&me->handlers, reason);

	if (error)
		return error;
	me->handlers.entries[__builtin_ctzll(reason)] = (struct handler){handler, data};
	FETCH_OR(me->handlers.enabled, reason, seq_cst); /* [handler] */
	/* A signal that came when there was no handler left the latch unarmed. */
	interrupt_self(me);
	return 0;
}

int nudge_off(struct nudge_member *me, uint64_t reason)
{
	if (!me || !is_one_reason(reason))
		return -EINVAL;
	struct handlers *handlers = &me->handlers;

	if (!(FETCH_AND(handlers->enabled, ~reason, acq_rel) & reason)) /* [handler] */
		return -ENOENT;
	if (urcu_bp_read_ongoing()) {
		FETCH_OR(handlers->retired, reason, release); /* pairs with claim() */
		return 0;
	}
	wait_for_dispatchers(handlers);
	FETCH_AND(handlers->claimed, ~reason, release); /* pairs with claim() */
	return 0;
}

/* Returns the @reasons that had a handler. */
static uint64_t run_handlers(struct nudge_member *me, uint64_t reasons)
{
	struct handlers *handlers = &me->handlers;
	uint32_t n;

	if (!(reasons & LOAD(handlers->enabled, relaxed))) /* a short cut */
		return 0;
	urcu_bp_read_lock();
	reasons &= LOAD(handlers->enabled, acquire); /* [handler] */
	FOR_EACH_BIT(n, 0, reasons)
		handlers->entries[n].function(me, NUDGE_REASON(n), handlers->entries[n].data);
	HANDOFF_FROM(handlers);
	urcu_bp_read_unlock();
	return reasons;
}

/*
 * A barrier is acknowledged only when nothing that was taken is still to be acted on: by the
 * caller, or by a dispatch that this one has interrupted. The outermost does it for all.
 */
static bool finish(struct nudge_member *me)
{
	if (!taking_end(me))
		return false;
	uint64_t due = nudge_barrier_due(me);

	atomic_signal_fence(memory_order_seq_cst);
	if (LOAD(me->taker.owed, relaxed))
		return false;
	nu_acknowledge(me, due);
	return true;
}

uint64_t nudge_dispatch(struct nudge_member *me)
{
	if (!me)
		return 0;
	int saved = errno;

	/* With no signal handler to race with, the caller is done with what it took before. */
	if (!me->sleeper.latch->interrupts && !LOAD(me->taker.depth, relaxed))
		STORE(me->taker.owed, false, relaxed);
	taking_begin(me);
	uint64_t barrier, reasons = nu_take(me, &barrier);
	uint64_t left = reasons & ~run_handlers(me, reasons);

	if (left & NUDGE_APP_REASONS)
		STORE(me->taker.owed, true, relaxed);
	raise_to(&me->taker.barrier_due, barrier);
	if (finish(me))
		left &= ~NUDGE_BARRIER;
	/* Our signal handler, if it interrupted us, had to leave its barrier for later. */
	if (peek(me) & NUDGE_BARRIER)
		interrupt_self(me);
	if (reasons && nu_signal_in_handler(me))
		note_interruption(me);
	errno = saved;
	return left;
}

/* Returns the reasons that it put back, and those that were @handled. */
static uint64_t serve(struct nudge_member *me, uint64_t *handled)
{
	bool outermost = !LOAD(me->taker.depth, relaxed);

	taking_begin(me);
	uint64_t barrier, reasons = nu_take(me, &barrier);

	*handled = run_handlers(me, reasons & NUDGE_APP_REASONS);
	uint64_t left = reasons & ~*handled;

	/* A barrier is put back with its reasons, which the call that we interrupted may hold. */
	if (outermost && !(left & NUDGE_APP_REASONS) && !LOAD(me->taker.owed, relaxed)) {
		raise_to(&me->taker.barrier_due, barrier);
		left &= ~NUDGE_BARRIER;
	}
	nu_put_back(me, left);
	finish(me);
	return left;
}

bool nu_handlers_serve(struct nudge_member *me)
{
	uint64_t handled;

	return !(serve(me, &handled) & NUDGE_BARRIER);
}

/* With no handler there is nothing to interrupt for, so senders may go on coalescing. */
static void on_signal(struct nudge_member *me)
{
	uint64_t handled = 0;

	if (LOAD(me->handlers.enabled, seq_cst) & NUDGE_APP_REASONS) /* [handler] */
		serve(me, &handled);
	if (handled)
		note_interruption(me);
}

void nu_handlers_start(struct nudge_member *me)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_fork_hooks);
	urcu_bp_register_thread();
	if (me->sleeper.kind == NUDGE_LATCH_SIGNAL)
		STORE(me->sleeper.on_signal, on_signal, release); /* [listen] */
}
