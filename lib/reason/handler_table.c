/* handler_table.c: adding, removing and copying handlers. It is the library's one use of RCU. */
#include "reason/handler_table.h"

#include <errno.h>
#include <pthread.h>
#include <urcu/urcu-bp.h>

#include "base/bits.h"
#include "os/cancel.h"

#define HANDLEABLE (NUDGE_APP_REASONS | NUDGE_CHANNEL | NUDGE_ACKED | NUDGE_ROOM | NUDGE_JOB)

/* Without these hooks a child could wait, inside liburcu, for a thread that only its parent has. */
static void install_fork_hooks(void)
{
	pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}

int nu_handler_table_enlist_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_fork_hooks);
	urcu_bp_register_thread();
	return nu_frame_enlist_thread();
}

bool nu_handler_table_can_handle(uint64_t reason)
{
	return reason & HANDLEABLE && !(reason & (reason - 1));
}

/*
 * Waits until no dispatch can be copying a retired entry. Outside a handler, that is done by
 * waiting for the running handlers to end. A handler cannot do so, since they may be waiting for
 * it. It waits for a grace period instead, which covers only the copying.
 */
static void wait_for_dispatches(struct handler_table *table, const struct frame *frame)
{
	DEFER_CANCELLATION();

	if (nu_frame_is_inside_any()) {
		urcu_bp_synchronize_rcu();
		HANDOFF_TO(table); /* only tells ThreadSanitizer of the grace period */
	} else {
		nu_frame_wait(frame);
	}
}

/* Gets the entry of @reason, if it is free or retired, for the caller alone to write. */
static int reserve(struct handler_table *table, const struct frame *frame, uint64_t reason)
{
	if (!(FETCH_OR(table->reserved, reason, acquire) & reason)) /* [handler] */
		return 0;
	if (!(LOAD(table->retired, relaxed) & reason)) /* only a hint: the fetch-and decides */
		return -EEXIST;
	/* A grace period would never end inside the host's own read section. */
	if (nu_frame_is_inside_any() && urcu_bp_read_ongoing())
		return -EDEADLK;
	if (!(FETCH_AND(table->retired, ~reason, acquire) & reason)) /* [handler] */
		return -EEXIST;
	wait_for_dispatches(table, frame);
	return 0;
}

int nu_handler_table_add(struct handler_table *table, const struct frame *frame, uint64_t reason,
                         struct handler handler)
{
	int error = reserve(table, frame, reason);

	if (error)
		return error;
	table->entries[__builtin_ctzll(reason)] = handler;
	FETCH_OR(table->enabled, reason, seq_cst); /* [handler] */
	return 0;
}

int nu_handler_table_remove(struct handler_table *table, const struct frame *frame, uint64_t reason)
{
	if (!(FETCH_AND(table->enabled, ~reason, seq_cst) & reason)) /* [handler] [running] */
		return -ENOENT;
	/*
	 * A handler cannot wait: it might be for itself, or for one that is waiting for it. So the
	 * entry stays reserved, and the next reserve() of it does the waiting.
	 */
	if (nu_frame_is_inside_any()) {
		FETCH_OR(table->retired, reason, release); /* [handler] */
		return 0;
	}
	nu_frame_wait(frame);
	FETCH_AND(table->reserved, ~reason, release); /* [handler] */
	return 0;
}

uint64_t nu_handler_table_copy(struct handler_table *table, uint64_t reasons,
                               struct handler copies[REASONS])
{
	uint32_t n;

	urcu_bp_read_lock();
	reasons &= handler_table_enabled(table);
	FOR_EACH_BIT(n, 0, reasons)
		copies[n] = table->entries[n];
	HANDOFF_FROM(table); /* only for ThreadSanitizer: pairs with HANDOFF_TO() above */
	urcu_bp_read_unlock();
	return reasons;
}
