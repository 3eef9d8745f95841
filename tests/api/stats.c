/* stats.c: each counter counts its own event and no other. halted.c forces already_ahead. */
#include "support/api.h"

#define EXPECT_COUNTERS(...) expect_counters(__LINE__, (struct nudge_stats){__VA_ARGS__})
#define COMPARE(field)                                                                             \
	if (actual.field != expected.field)                                                        \
	failed(__FILE__, line, #field " is %d, not %d", (int)actual.field, (int)expected.field)

static void expect_counters(int line, struct nudge_stats expected)
{
	struct nudge_stats actual = stats();

	COMPARE(necessary_wakeups);
	COMPARE(unnecessary_wakeups);
	COMPARE(signaled_needed);
	COMPARE(signaled_uncertain);
	COMPARE(avoided_wakeups);
	COMPARE(already_advancing);
	COMPARE(already_ahead);
	COMPARE(wake_calls);
}

/* A subscriber that sleeps, reads what there is, and leaves. */
static struct peer start_sleeper(const char *channel)
{
	struct peer sleeper;

	if (spawn(&sleeper)) {
		struct nudge_member *me = listening(join_latched(), channel);

		ready(me);
		await_reasons(me);
		discard_messages(me);
		leave(me);
		finish();
	}
	await_asleep(&sleeper);
	return sleeper;
}

TEST(waking_a_subscriber_is_needed_and_necessary, .on = ANY_LATCH)
{
	struct peer sleeper = start_sleeper("a");

	EXPECT_COUNTERS(0);
	OK(say(join(), "a", "text"));
	await_exit(&sleeper);
	EXPECT_COUNTERS(.signaled_needed = 1, .necessary_wakeups = 1, .wake_calls = 1);
}

TEST(waking_on_the_filters_mistake_is_uncertain_and_unnecessary, .on = ANY_LATCH)
{
	char wanted[32], twin[32];

	find_colliding_names(wanted, twin);

	struct peer sleeper = start_sleeper(wanted);

	OK(say(join(), twin, "text"));
	await_exit(&sleeper);
	EXPECT_COUNTERS(.signaled_uncertain = 1, .unnecessary_wakeups = 1, .wake_calls = 1);
}

TEST(a_second_publish_finds_its_subscriber_already_advancing, .on = ANY_LATCH)
{
	struct peer sleeper = start_sleeper("a");
	struct nudge_member *me = join();

	stop_peer(&sleeper);
	for (int i = 0; i < 5; i++)
		OK(say(me, "a", "text"));
	resume_peer(&sleeper);
	await_exit(&sleeper);
	EXPECT_COUNTERS(.signaled_needed = 1, .necessary_wakeups = 1, .already_advancing = 4,
	                .wake_calls = 1);
}

TEST(a_subscriber_that_is_awake_is_already_advancing)
{
	struct nudge_member *me = listening(join(), "a");

	OK(say(join(), "a", "text"));
	EXPECT_MESSAGE(me, "a", "text");
	EXPECT_NO_MESSAGE(me);
	EXPECT_COUNTERS(.already_advancing = 1);
}

TEST(subscribers_of_other_channels_are_avoided)
{
	struct nudge_member *me = join(), *former = listening(join(), "a");

	listening(listening(join(), "b"), "c");
	listening(join(), "d");
	OK(nudge_unsubscribe(former, "a", 0));
	OK(say(me, "a", "for nobody"));
	EXPECT_COUNTERS(.avoided_wakeups = 2);
	OK(say(me, "d", "for one"));
	EXPECT_COUNTERS(.avoided_wakeups = 3, .already_advancing = 1);
}

TEST(a_bare_send_counts_only_its_system_call, .on = ANY_LATCH)
{
	struct peer sleeper = start_sleeper("a");

	stop_peer(&sleeper);
	for (int i = 0; i < 5; i++)
		OK(nudge_send(bus, sleeper.id, NUDGE_REASON(i)));
	resume_peer(&sleeper);
	await_exit(&sleeper);
	EXPECT_COUNTERS(.wake_calls = 1);
}

TEST(counts_outlive_their_member_until_any_process_resets_them)
{
	struct peer other;

	listening(join(), "b");
	for (int i = 0; i < 3; i++) {
		struct nudge_member *visitor = join();

		OK(say(visitor, "a", "text"));
		leave(visitor);
	}
	EXPECT_COUNTERS(.avoided_wakeups = 3);
	if (spawn(&other)) {
		OK(nudge_stats_reset(bus));
		finish();
	}
	await_exit(&other);
	EXPECT_COUNTERS(0);
	OK(say(join(), "a", "text"));
	EXPECT_COUNTERS(.avoided_wakeups = 1);
}

TEST(the_queues_use_follows_its_slowest_reader, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a"), *quick = listening(join(), "b");
	struct nudge_stats before = stats();

	EXPECT_EQ(before.queue_capacity, 256);
	EXPECT_EQ(before.members, 2);
	EXPECT_EQ(before.queue_used + before.blocks_held + before.backlog_used, 0);
	OK(say(quick, "a", "text"));
	for (int i = 0; i < 9; i++) {
		OK(say(quick, "b", "text"));
		EXPECT_MESSAGE(quick, "b", "text");
	}
	EXPECT_NO_MESSAGE(quick);
	OK(nudge_stats_reset(bus));
	EXPECT_EQ(stats().position, before.position + 10);
	EXPECT_EQ(stats().queue_used, 10);
	EXPECT_EQ(stats().blocks_held, 1);
	EXPECT_EQ(info(nudge_self(slow)).lag, 10);
	EXPECT_EQ(info(nudge_self(quick)).lag, 0);
	EXPECT_MESSAGE(slow, "a", "text");
	EXPECT_NO_MESSAGE(slow);
	EXPECT_EQ(stats().queue_used, 0);
}

TEST(lag_and_backlog_show_what_a_stalled_member_is_owed, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a");

	OK(say(slow, "a", "text"));
	EXPECT_EQ(info(nudge_self(slow)).backlog, 56); /* with its headers */
	carry_queues(3);

	struct nudge_member_info about = info(nudge_self(slow));

	EXPECT_EQ(about.lag, 1 + 3 * stats().queue_capacity);
	EXPECT_EQ(about.backlog, 56);
	EXPECT_EQ(stats().backlog_used, 16 * KIB);
	EXPECT_THAT(stats().queue_used, <=, stats().queue_capacity);
	EXPECT_MESSAGE(slow, "a", "text");
	EXPECT_NO_MESSAGE(slow);
	about = info(nudge_self(slow));
	EXPECT_EQ(about.lag + about.backlog, 0);
}
