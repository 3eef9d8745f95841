/* reasons.c: sending, taking and waiting, on every latch. */
#include "support/api.h"

TEST(a_send_before_the_wait_is_not_lost, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(await_reasons(me), RELOAD);
	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
}

TEST(a_send_wakes_a_sleeper, .on = ANY_LATCH)
{
	struct peer waiter = waiting_peer(NUDGE_APP_REASONS);

	OK(nudge_send(bus, waiter.id, NUDGE_APP_REASONS));
	await_exit(&waiter);
}

TEST(reasons_merge_until_they_are_taken, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();

	EXPECT_EQ(nudge_take(me), 0);
	for (int i = 0; i < 3; i++) {
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		OK(nudge_send(bus, nudge_self(me), QUIT));
	}
	EXPECT_EQ(nudge_pending(me), RELOAD | QUIT);
	EXPECT_EQ(nudge_take(me), RELOAD | QUIT);
	EXPECT_EQ(nudge_pending(me), 0);
	EXPECT_EQ(nudge_take(me), 0);
}

TEST(a_wait_without_a_result_leaves_the_reasons_pending, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();

	OK(nudge_send(bus, nudge_self(me), CANCEL));
	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	OK(nudge_wait(me, 0, NULL));
	EXPECT_EQ(nudge_take(me), CANCEL);
}

TEST(a_broadcast_reaches_everyone_and_the_caller, .on = ANY_LATCH)
{
	struct peer waiters[] = {waiting_peer(RELOAD), waiting_peer(RELOAD), waiting_peer(RELOAD)};
	struct nudge_member *me = join_latched();

	OK(nudge_broadcast(bus, RELOAD));
	EXPECT_EQ(await_reasons(me), RELOAD);
	for (size_t i = 0; i < COUNT(waiters); i++)
		await_exit(&waiters[i]);
}

TEST(a_wait_lasts_its_whole_timeout, .on = ANY_LATCH)
{
	static const int64_t timeouts[] = {INT64_MIN, -1, 0, 1, MS / 3, 5 * MS + 1};
	struct nudge_member *me = join_latched();

	for (size_t i = 0; i < COUNT(timeouts); i++) {
		uint64_t reasons = 1;
		int64_t start = now();

		EXPECT_EQ(nudge_wait(me, timeouts[i], &reasons), -ETIMEDOUT);
		EXPECT_THAT(now() - start, >=, timeouts[i]);
	}
}

TEST(a_timeout_of_centuries_does_not_overflow, .on = ANY_LATCH)
{
	struct peer waiter;

	if (spawn(&waiter)) {
		struct nudge_member *me = join_latched();

		ready(me);
		OK(nudge_wait(me, NUDGE_FOREVER - 1, NULL));
		nudge_take(me);
		reach(1);
		OK(nudge_wait(me, NUDGE_FOREVER / 2, NULL));
		finish();
	}
	for (int step = 0; step < 2; step++) {
		await_step(step);
		await_asleep(&waiter);
		OK(nudge_send(bus, waiter.id, RELOAD));
	}
	await_exit(&waiter);
}

/* The signals go on until the wait ends, so one that started again after each would never end. */
TEST(stray_signals_neither_end_nor_lengthen_a_wait, .on = ANY_LATCH)
{
	atomic_bool *over = shared_memory(sizeof *over);
	struct peer waiter;

	if (spawn(&waiter)) {
		struct nudge_member *me = join_latched();

		handle_signal(SIGUSR2, ignore_signal);
		ready(me);

		int64_t start = now();

		EXPECT_EQ(nudge_wait(me, 30 * MS, NULL), -ETIMEDOUT);
		EXPECT_THAT(now() - start, >=, 30 * MS);
		*over = true;
		idle_until_killed();
	}
	while (!*over) {
		await_asleep(&waiter);
		signal_child(waiter.pid, SIGUSR2);
		signal_child(waiter.pid, latch->signal ? latch->signal : SIGURG);
	}
	kill_peer(&waiter);
}

TEST(a_sleeper_that_was_stopped_wakes_when_it_is_resumed, .on = ANY_LATCH)
{
	struct peer waiter = waiting_peer(RELOAD | CANCEL);

	stop_peer(&waiter);
	resume_peer(&waiter);
	stop_peer(&waiter);
	OK(nudge_send(bus, waiter.id, RELOAD));
	OK(nudge_send(bus, waiter.id, CANCEL));
	resume_peer(&waiter);
	await_exit(&waiter);
}

/* Without spinning, each send races with its receiver's falling asleep. */
TEST(no_wake_up_is_lost_in_a_long_rally, .on = ANY_LATCH)
{
	enum {
		STROKES = 1000
	};
	struct nudge_member_options *options =
		MEMBER_OPTIONS(.latch = latch->kind, .signal = latch->signal,
	                       .flags = NUDGE_MEMBER_NO_SPIN, .name = "server");
	struct nudge_member *me;
	struct peer other;

	if (latch->kind == NUDGE_LATCH_HOST_SIGNAL)
		handle_signal(latch->signal, ignore_signal);
	if (spawn(&other)) {
		nudge_id server = 0;

		me = join_latched();
		ready(me);
		for (int i = 0; i < STROKES; i++) {
			EXPECT_EQ(await_reasons(me), NUDGE_REASON(i % 56));
			if (!server)
				OK(nudge_find(bus, "server", &server));
			OK(nudge_send(bus, server, NUDGE_REASON(i % 56)));
		}
		finish();
	}
	me = join_as(options);
	for (int i = 0; i < STROKES; i++) {
		OK(nudge_send(bus, other.id, NUDGE_REASON(i % 56)));
		EXPECT_EQ(await_reasons(me), NUDGE_REASON(i % 56));
	}
	await_exit(&other);
}

/* The receiver looks at the total only when woken, so it hangs if it can miss the last write. */
TEST(a_write_before_a_coalesced_send_is_seen_by_the_taker, .on = ANY_LATCH)
{
	enum {
		SENDERS = 3,
		SENDS = 20000
	};
	atomic_int *total = shared_memory(sizeof *total);
	struct peer receiver, senders[SENDERS];

	if (spawn(&receiver)) {
		struct nudge_member *me = join_latched();

		ready(me);
		do
			EXPECT_EQ(await_reasons(me), RELOAD);
		while (atomic_load_explicit(total, memory_order_relaxed) < SENDERS * SENDS);
		await_step(1);
		finish();
	}
	for (int i = 0; i < SENDERS; i++) {
		if (!spawn(&senders[i]))
			continue;
		ready(NULL);
		for (int n = 0; n < SENDS; n++) {
			atomic_fetch_add_explicit(total, 1, memory_order_relaxed);
			OK(nudge_send(bus, receiver.id, RELOAD));
		}
		finish();
	}
	for (int i = 0; i < SENDERS; i++)
		await_exit(&senders[i]);
	reach(1);
	await_exit(&receiver);
}

static nudge_id target;

static void send_to_target(int signal)
{
	(void)signal;
	nudge_send(bus, target, QUIT);
}

TEST(a_signal_handler_can_end_its_own_threads_wait, .on = ANY_LATCH)
{
	struct peer waiter;

	if (spawn(&waiter)) {
		struct nudge_member *me = join_latched();

		target = nudge_self(me);
		handle_signal(SIGTERM, send_to_target);
		finish_when_woken(me, QUIT);
	}
	await_asleep(&waiter);
	signal_child(waiter.pid, SIGTERM);
	await_exit(&waiter);
}

static void *wait_in_thread(void *unused)
{
	struct nudge_member *me = join_latched();

	await_step(1);
	ready(me);
	for (int round = 2; round <= 20; round++) {
		EXPECT_EQ(await_reasons(me), RELOAD);
		reach(round);
	}
	return unused;
}

TEST(the_wake_up_finds_the_thread_that_joined, .on = ANY_LATCH)
{
	struct peer process;

	if (spawn(&process)) {
		pthread_t thread = start_thread_with(wait_in_thread, NULL);
		sigset_t all;

		/* Where a signal goes to the whole process, the other threads have to block it. */
		sigfillset(&all);
		if (USE_KQUEUE && (has_handler() || ON_LIBKQUEUE))
			OK(pthread_sigmask(SIG_BLOCK, &all, NULL));
		reach(1);
		result_of(thread);
		finish();
	}
	for (int round = 2; round <= 20; round++) {
		await_threads_asleep(process.pid);
		OK(nudge_send(bus, process.id, RELOAD));
		await_step(round);
	}
	await_exit(&process);
}

TEST(the_calls_for_signal_handlers_keep_errno, .on = ANY_LATCH)
{
	struct peer sleeper = waiting_peer(RELOAD), dead = waiting_peer(0);
	struct nudge_member *me = join_latched();

	kill_peer(&dead);
	errno = EDOM;
	OK(nudge_send(bus, sleeper.id, RELOAD));
	EXPECT_EQ(nudge_send(bus, 0, RELOAD), -ESRCH);
	OK(nudge_broadcast(bus, RELOAD));
	EXPECT_EQ(nudge_pending(me), RELOAD);
	EXPECT_EQ(nudge_take(me), RELOAD);
	EXPECT_EQ(nudge_take(me), 0);
	EXPECT_EQ(nudge_dispatch(me), 0);
	OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
	EXPECT_EQ(errno, EDOM);
	await_exit(&sleeper);
}

TEST(a_slots_next_owner_is_woken_on_its_own_latch, .on = ANY_LATCH, .bus.members = 1)
{
	struct peer first = waiting_peer(0), second;

	stop_peer(&first);
	OK(nudge_send(bus, first.id, CANCEL));
	kill_peer(&first);
	if (spawn(&second))
		finish_when_woken(join(), QUIT);
	await_asleep(&second);
	OK(nudge_send(bus, second.id, QUIT));
	await_exit(&second);

	struct peer third = waiting_peer(RELOAD);

	OK(nudge_send(bus, third.id, RELOAD));
	await_exit(&third);
}
