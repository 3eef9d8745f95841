/* costs.c: the system calls, instructions and wake-ups that calls take, as Linux counts them. */
#include "support/api.h"
#include "support/api/dispatching.h"
#include "support/counting.h"

#include <malloc.h>

/* A signal goes only after checks on its target, and a write after one on its fd. */
#define CALLS_TO_SIGNAL 4
#define CALLS_TO_WRITE 2
#define CALLS_TO_OPEN 5 /* a FIFO, on first use */

static long calls_to_wake(void)
{
	if (latch->signal)
		return CALLS_TO_SIGNAL;
	if (latch->kind == NUDGE_LATCH_FUTEX)
		return 1;
	return CALLS_TO_WRITE + (latch->named ? CALLS_TO_OPEN : 0);
}

/* How often @peer has gone to sleep, once that has settled. */
static long sleeps(const struct peer *peer)
{
	for (long before = -1, after;; before = after) {
		await_asleep(peer);
		after = status_field(peer->pid, "voluntary_ctxt_switches:");
		if (after == before)
			return after;
	}
}

static struct peer start_sleeper(const char *channel)
{
	struct peer sleeper;

	if (spawn(&sleeper)) {
		struct nudge_member *me = listening(latch ? join_latched() : join(), channel);

		ready(me);
		while (!(await_reasons(me) & QUIT))
			continue;
		finish();
	}
	await_asleep(&sleeper);
	return sleeper;
}

static long calls_to_send_and_publish(struct nudge_member *me, nudge_id to)
{
	start_counting(SYSTEM_CALLS);
	for (int i = 0; i < 1000; i++) {
		OK(nudge_send(bus, to, NUDGE_REASON(i % 50)));
		OK(say(me, "a", "text"));
	}
	return stop_counting();
}

TEST(the_meter_counts_exactly)
{
	start_counting(SYSTEM_CALLS);
	EXPECT_EQ(stop_counting(), 0);
	start_counting(SYSTEM_CALLS);
	for (int i = 0; i < 3; i++)
		getppid();
	EXPECT_EQ(stop_counting(), 3);
}

/* A member on a signal handler asks to be interrupted at work, so it costs one wake-up. */
TEST(a_member_that_is_awake_costs_no_system_call, .on = ANY_LATCH)
{
	struct peer busy;

	if (spawn(&busy)) {
		struct nudge_member *me = listening(join_latched(), "a");

		EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
		ready(me);
		idle_until_killed();
	}
	stop_peer(&busy);
	if (has_handler())
		OK(nudge_send(bus, busy.id, RELOAD));
	EXPECT_EQ(calls_to_send_and_publish(join(), busy.id), 0);
}

TEST(a_member_that_is_already_woken_costs_no_system_call, .on = ANY_LATCH)
{
	struct peer sleeper = start_sleeper("a");
	struct nudge_member *me = join();

	stop_peer(&sleeper);
	start_counting(SYSTEM_CALLS);
	OK(nudge_send(bus, sleeper.id, RELOAD));

	long calls = stop_counting();

	EXPECT_THAT(calls, >=, 1);
	EXPECT_THAT(calls, <=, calls_to_wake());
	EXPECT_EQ(calls_to_send_and_publish(me, sleeper.id), 0);
	EXPECT_EQ(stats().wake_calls, 1);
}

TEST(ten_million_sends_to_a_stopped_member_take_a_few_system_calls, .on = ANY_LATCH)
{
	struct peer sleeper = start_sleeper("a");

	stop_peer(&sleeper);
	start_counting(SYSTEM_CALLS);
	for (int i = 0; i < 10000000; i++)
		OK(nudge_send(bus, sleeper.id, NUDGE_REASON(i % 56)));
	EXPECT_THAT(stop_counting(), <=, calls_to_wake());
	resume_peer(&sleeper);
	await_exit(&sleeper);
}

TEST(a_thousand_sleepers_on_other_channels_are_not_woken)
{
	static struct peer sleepers[1000];
	static long before[COUNT(sleepers)];

	need_fds(3 * COUNT(sleepers));
	replace_bus(NULL);
	OK(nudge_bus_create(BUS_OPTIONS(.members = 1024, .flags = NUDGE_BUS_NO_EVENTFDS), &bus));
	for (size_t i = 0; i < COUNT(sleepers); i++) {
		char channel[32];

		snprintf(channel, sizeof channel, "channel_%zu", i);
		if (!spawn(&sleepers[i]))
			continue;
		ready(NULL); /* at once, so that a loaded machine starts them side by side */

		struct nudge_member *me = join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_SPIN));

		listening(me, channel);
		reach_next_step();
		EXPECT_EQ(await_reasons(me), QUIT);
		finish();
	}
	await_step(COUNT(sleepers));
	for (size_t i = 0; i < COUNT(sleepers); i++)
		before[i] = sleeps(&sleepers[i]);

	struct nudge_member *me = listening(join(), "a");

	EXPECT_EQ(calls_to_send_and_publish(me, nudge_self(me)), 0);
	EXPECT_EQ(stats().avoided_wakeups, 1000 * COUNT(sleepers));
	carry_queues(3);
	for (size_t i = 0; i < COUNT(sleepers); i++)
		EXPECT_EQ(sleeps(&sleepers[i]), before[i]);
	EXPECT_EQ(stats().wake_calls, 0);
	OK(nudge_broadcast(bus, QUIT));
	for (size_t i = 0; i < COUNT(sleepers); i++)
		await_exit(&sleepers[i]);
}

TEST(an_idle_member_never_wakes_and_has_no_thread, .on = ANY_LATCH)
{
	struct peer idle = start_sleeper("a");
	long before = sleeps(&idle);

	/* Time is the subject: this is longer than any interval at which the library probes. */
	let_time_pass(120 * MS);
	nudge_reap(bus, 0);
	info(idle.id);
	stats();
	EXPECT_EQ(sleeps(&idle), before);
	if (!ON_LIBKQUEUE) /* which starts threads of its own */
		EXPECT_EQ(status_field(idle.pid, "Threads:"), 1);
}

TEST(an_event_loop_that_was_once_refused_never_wakes_again, .on = WITH_FD, SMALL_BUS)
{
	struct peer idle;

	if (spawn(&idle)) {
		struct nudge_member *me = join_latched(), *slow = listening(join(), "a");
		int fd = pollable_fd(me);

		remind_after(me, 10 * MS);
		publish_until_refused(me, "a");
		leave(slow);
		EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
		ready(me);
		await_readable(fd);
		FAIL("the fd became readable");
	}

	long before = sleeps(&idle);

	let_time_pass(30 * MS); /* time is the subject: this is longer than the reminder's */
	EXPECT_EQ(sleeps(&idle), before);
}

/* Each write or read follows a check of its fd. */
TEST(a_turn_of_an_event_loop_takes_a_drain_and_at_most_one_kick, .on = WITH_FD | WITH_NO_SIGNAL)
{
	struct nudge_member *me = listening(join_latched(), "a"), *publisher = join();
	const long drain = 2, kick = CALLS_TO_WRITE + (latch->kind == NUDGE_LATCH_FIFO ? drain : 0);

	if (USE_KQUEUE)
		skip("these are the figures of Linux's back end");
	pollable_fd(me);
	OK(nudge_on(me, RELOAD, count_run, NULL));
	for (int dispatches = 0; dispatches < 2; dispatches++) {
		uint64_t (*take)(struct nudge_member *) = dispatches ? nudge_dispatch : nudge_take;

		OK(nudge_send(bus, nudge_self(me), RELOAD));
		start_counting(SYSTEM_CALLS);
		take(me);
		EXPECT_NO_MESSAGE(me);
		EXPECT_EQ(stop_counting(), drain);

		for (int i = 0; i < 100; i++)
			OK(say(publisher, "a", "text"));
		start_counting(SYSTEM_CALLS);
		EXPECT_EQ(take(me), NUDGE_CHANNEL);
		EXPECT_EQ(discard_messages(me), 100);
		EXPECT_EQ(stop_counting(), kick + drain);
	}
}

TEST(a_channel_that_nobody_hears_costs_no_system_call)
{
	struct nudge_member *me = join();

	start_sleeper("b");
	EXPECT_EQ(calls_to_send_and_publish(me, nudge_self(me)), 0);
	EXPECT_EQ(stats().queue_used + stats().blocks_held, 0);
}

TEST(a_busy_member_takes_and_receives_without_system_calls)
{
	struct nudge_member *me = listening(join(), "a");

	for (int round = 0; round < 2; round++) {
		start_counting(SYSTEM_CALLS);
		for (int number = 0; number < 1000; number++) {
			OK(publish_number(me, "a", number, 0));
			EXPECT_EQ(nudge_pending(me) & await_reasons(me), NUDGE_CHANNEL);
			expect_numbers(me, number, 1);
			EXPECT_NO_MESSAGE(me);
		}

		long calls = stop_counting();

		EXPECT(calls == 0 || round == 0); /* the first receive may allocate its buffer */
	}
}

TEST(a_member_that_does_not_spin_sleeps_at_once)
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_SPIN));

	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
	start_counting(SYSTEM_CALLS);
	EXPECT_EQ(nudge_wait(me, 20 * MS, NULL), -ETIMEDOUT);
	EXPECT_THAT(stop_counting(), <=, 8); /* the sleep, and the clock if it has no vDSO */
}

static long instructions_to_publish(struct nudge_member *me)
{
	OK(say(me, "orders/eu/1", "to bind the symbols and take a block"));
	start_counting(INSTRUCTIONS);
	OK(say(me, "orders/eu/1", "text"));
	return stop_counting();
}

TEST(ten_thousand_unmatched_prefixes_cost_a_publish_at_most_double, .bus.members = 128)
{
	struct nudge_member *me = listening(join(), "orders/eu/1"), *holder = NULL;
	long among_none = instructions_to_publish(me);

	for (int i = 0; i < 10000; i++) {
		char prefix[32];

		if (i % 100 == 0)
			holder = join();
		snprintf(prefix, sizeof prefix, "orders/%d/", i);
		OK(nudge_subscribe(holder, prefix, NUDGE_PREFIX, NULL));
	}

	long among_many = instructions_to_publish(me);

	printf("# instructions: %ld among none, %ld among 10000\n", among_none, among_many);
	EXPECT_THAT(among_none, >, 50);
	EXPECT_THAT(among_many, <=, 2 * among_none);
}

static size_t bytes_allocated(void)
{
#ifdef __GLIBC__
	return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
	return 0;
#endif
}

TEST(publishing_allocates_nothing, SMALL_BUS)
{
	struct nudge_member *me = join(), *slow = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);

	OK(nudge_batch_add(batch, "a", pattern(0, 40 * KIB), 40 * KIB, 0));

	size_t before = bytes_allocated();

	if (before == 0)
		skip("only glibc's own allocator keeps such a count");
	OK(nudge_prepare(me, batch, 0) | nudge_commit(me));
	OK(nudge_send(bus, nudge_self(slow), RELOAD));
	publish_until_refused(me, "a");
	EXPECT_EQ(bytes_allocated(), before);
}
