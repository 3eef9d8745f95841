/* stalls.c: a member that stops reading holds up its own channels, or drops, and nothing else. */
#include "support/api.h"

#define DROPPING MEMBER_OPTIONS(.flags = NUDGE_MEMBER_DROP)

static void stalled_subscriber_delays_no_other_channel(void)
{
	struct nudge_member *me = join();
	struct peer stalled, live;
	uint64_t count = 100 * stats().queue_capacity;

	if (spawn(&stalled)) {
		me = listening(join(), "A");
		ready(me);
		expect_numbers(me, 0, 10);
		EXPECT_NO_MESSAGE(me);
		finish();
	}
	if (spawn(&live)) {
		me = listening(join(), "B");
		ready(me);
		expect_numbers(me, 0, count);
		finish();
	}
	stop_peer(&stalled);
	for (int number = 0; number < 10; number++)
		OK(publish_number(me, "A", number, 0));

	uint64_t start = stats().position;

	for (uint64_t number = 0; number < count; number++) {
		int result;

		while ((result = publish_number(me, "B", number, 0)) == -EAGAIN) {
			EXPECT_EQ(nudge_held_by(me), live.id);
			await_reasons(me);
		}
		OK(result);
	}
	await_exit(&live);
	EXPECT_EQ(stats().position, start + count);
	EXPECT_EQ(info(stalled.id).behind, 0);
	resume_peer(&stalled);
	await_exit(&stalled);
}

TEST(with_a_stopped_on_a_small_bus_100_queues_pass_on_b, SMALL_BUS)
{
	stalled_subscriber_delays_no_other_channel();
}

TEST(with_a_stopped_on_the_default_queue_100_queues_pass_on_b)
{
	stalled_subscriber_delays_no_other_channel();
}

TEST(a_member_at_its_limit_holds_up_its_own_channels_only, SMALL_BUS)
{
	struct nudge_member *me = join(), *slow = listening(listening(join(), "a"), "also");
	struct nudge_member *quick = listening(join(), "b");
	struct nudge_batch *mixed = new_batch(0);

	EXPECT_EQ(nudge_held_by(me), 0);

	uint64_t accepted = publish_until_refused(me, "a");

	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	EXPECT_EQ(info(nudge_self(slow)).behind, 1);
	carry_queues(100);
	EXPECT_EQ(say(me, "also", "refused"), -EAGAIN);
	EXPECT_EQ(nudge_publish_gap(me, "a", 0, 0), -EAGAIN);
	OK(add_text(mixed, "b", "refused") | add_text(mixed, "a", "refused"));
	EXPECT_EQ(nudge_publish_batch(me, mixed, 0), -EAGAIN);
	EXPECT_NO_MESSAGE(quick);

	expect_numbers(slow, 0, accepted);
	EXPECT_NO_MESSAGE(slow);
	EXPECT_EQ(info(nudge_self(slow)).behind, 0);
	EXPECT_EQ(stats().backlog_used, 0);
	OK(nudge_publish_batch(me, mixed, 0));
}

/* What a message of 1 KiB on a short name counts towards the limit, with its headers. */
#define KIB_OWED (KIB + 56)

static const struct {
	const char *name;
	unsigned queues; /* of others' traffic after each message */
} paces[] = {{"flat out", 0}, {"trickle", 1}};

/* A count is followed by an allowance of at least a 64th of the limit. */
static void expect_owed_the_limit(uint64_t messages, uint64_t limit)
{
	EXPECT_THAT(messages * KIB_OWED, >=, limit);
	EXPECT_THAT(messages * KIB_OWED, <=, limit + limit / 64 + KIB_OWED);
}

TEST(a_member_is_refused_when_it_is_owed_its_limit, EACH(paces), .bus.queue_size = 256 * KIB,
     .bus.backlog_limit = 128 * KIB)
{
	struct nudge_member *me = join(), *slow = listening(join(), "a");
	uint64_t accepted = 0;

	while (nudge_publish_wait(me, "a", pattern(accepted, KIB), KIB, accepted, 0) == 0) {
		EXPECT_EQ(info(nudge_self(slow)).backlog, ++accepted * KIB_OWED);
		carry_queues(paces[row].queues);
	}
	expect_owed_the_limit(accepted, 128 * KIB);
	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	expect_numbers(slow, 0, accepted);
	EXPECT_NO_MESSAGE(slow);
}

TEST(a_dropping_member_gets_its_gap_when_it_is_owed_its_limit, EACH(paces),
     .bus.queue_size = 256 * KIB, .bus.backlog_limit = 128 * KIB)
{
	struct nudge_member *me = join(), *dropper = listening(join_as(DROPPING), "a");
	uint64_t sent = 0;

	do {
		OK(nudge_publish_wait(me, "a", pattern(sent, KIB), KIB, sent, 0));
		carry_queues(paces[row].queues);
		EXPECT_THAT(++sent, <, 1000);
	} while (info(nudge_self(dropper)).backlog == sent * KIB_OWED);
	expect_owed_the_limit(sent - 1, 128 * KIB);
	EXPECT(await_message(dropper).flags & NUDGE_GAP);
	expect_numbers(dropper, sent - 1, 1);
	EXPECT_NO_MESSAGE(dropper);
}

TEST(publishers_that_each_send_one_message_keep_to_the_limit)
{
	struct nudge_member *slow = listening(join(), "a");
	uint64_t accepted = 0;
	int result;

	do {
		struct nudge_member *me = join();

		result = nudge_publish_wait(me, "a", pattern(accepted, KIB), KIB, accepted, 0);
		accepted += result == 0;
		leave(me);
	} while (result == 0 && accepted < 2000);
	expect_owed_the_limit(accepted, MIB);
	expect_numbers(slow, 0, accepted);
}

TEST(a_member_that_one_publisher_finds_behind_refuses_the_others_at_once)
{
	struct nudge_member *first = join(), *second = join();

	listening(join(), "a");
	OK(say(second, "a", "accepted"));
	publish_until_refused(first, "a");
	EXPECT_EQ(say(second, "a", "refused"), -EAGAIN);
}

TEST(unread_large_batches_do_not_hold_up_other_channels)
{
	enum {
		SIZE = 60 * KIB
	};
	struct nudge_member *me = listening(join(), "b"), *slow = listening(join(), "a");

	for (int number = 0; number < 10; number++)
		OK(nudge_publish_wait(me, "a", pattern(number, SIZE), SIZE, number, 0));
	for (int number = 0; number < 500; number++) {
		OK(nudge_publish_wait(me, "b", pattern(number, SIZE), SIZE, number, 0));
		expect_numbers(me, number, 1);
	}
	expect_numbers(slow, 0, 10);
}

/* Each member is under its share, but the batches of all of them are too many for one block. */
static size_t jam(struct nudge_member *me, struct nudge_member *stalled[2], uint32_t flags)
{
	size_t count = 0;

	for (int i = 0; i < 2; i++) {
		stalled[i] = listening(join_as(MEMBER_OPTIONS(.flags = flags)), i ? "b" : "a");
		OK(nudge_publish_wait(me, i ? "b" : "a", pattern(0, 9 * KIB), 9 * KIB, 0, 0));
	}
	while (count < 1000 && publish_number(me, "traffic", count, 0) == 0)
		expect_numbers(me, count++, 1);
	return count;
}

#define ONE_BACKLOG_BLOCK .bus.queue_size = 32 * KIB, .bus.backlog_size = 16 * KIB

TEST(a_full_backlog_refuses_and_tells_of_room_whoever_makes_it, ONE_BACKLOG_BLOCK)
{
	for (int reader = 0; reader < 2; reader++) {
		struct nudge_member *me = listening(join(), "traffic"), *stalled[2];

		EXPECT_THAT(jam(me, stalled, 0), <, 1000);
		EXPECT_EQ(nudge_held_by(me), nudge_self(stalled[1]));
		expect_numbers(stalled[reader], 0, 1);
		EXPECT(nudge_take(me) & NUDGE_ROOM);
		OK(say(me, "traffic", "room again"));
		expect_numbers(stalled[!reader], 0, 1);
		leave(stalled[0]);
		leave(stalled[1]);
		leave(me);
	}
}

TEST(dropping_members_give_way_when_the_backlog_is_full, ONE_BACKLOG_BLOCK)
{
	struct nudge_member *me = listening(join(), "traffic"), *stalled[2];

	EXPECT_EQ(jam(me, stalled, NUDGE_MEMBER_DROP), 1000);
	EXPECT(await_message(stalled[1]).flags & NUDGE_GAP);
}

TEST(reasons_arrive_however_full_the_queue_is, .on = ANY_LATCH, SMALL_BUS)
{
	struct nudge_member *slow = listening(join_latched(), "a");

	publish_until_refused(join(), "a");
	OK(nudge_send(bus, nudge_self(slow), CANCEL));
	EXPECT_EQ(await_reasons(slow), CANCEL | NUDGE_CHANNEL);
}

TEST(a_member_that_gave_up_its_unread_messages_holds_up_no_other_channel, SMALL_BUS)
{
	struct nudge_member *me = join(), *slow = listening(listening(join(), "a"), "b");

	publish_until_refused(me, "a");
	OK(nudge_unsubscribe(slow, "a", 0));
	EXPECT_NO_MESSAGE(slow);
	OK(say(me, "b", "accepted"));
	EXPECT_MESSAGE(slow, "b", "accepted");
}

TEST(a_stalled_member_does_not_hold_up_gaps_for_other_prefixes, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "other/1"), *slow = listening(join(), "a");
	uint64_t accepted = publish_until_refused(me, "a"), owed = info(nudge_self(slow)).backlog;

	for (int i = 0; i < 2000; i++) {
		OK(nudge_publish_gap(me, "other/", NUDGE_PREFIX, 0));
		EXPECT(await_message(me).flags & NUDGE_GAP);
	}
	EXPECT_EQ(info(nudge_self(slow)).backlog, owed);
	expect_numbers(slow, 0, accepted);
	EXPECT_NO_MESSAGE(slow);
}

TEST(gaps_for_a_prefix_count_towards_the_limit_of_those_under_it, SMALL_BUS)
{
	struct nudge_member *me = join(), *slow = listening(join(), "a/b/1");
	int accepted = 0;

	while (nudge_publish_gap(me, "a/", NUDGE_PREFIX, 0) == 0)
		EXPECT_THAT(++accepted * 56, <=, 33 * KIB);
	EXPECT_THAT(accepted * 56, >=, 32 * KIB);
	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	EXPECT_EQ(discard_messages(slow), accepted);
	OK(nudge_unsubscribe(slow, "a/b/1", 0));
	listening(slow, "elsewhere");
	OK(nudge_publish_gap(me, "a/", NUDGE_PREFIX, 0));
	EXPECT_EQ(nudge_pending(slow), 0);
}

TEST(a_dropping_member_gets_no_gap_for_the_traffic_of_others)
{
	struct nudge_member *me = listening(join(), "busy");
	struct nudge_member *dropper = listening(join_as(DROPPING), "quiet");

	OK(say(me, "quiet", "hello"));
	for (int number = 0; number < 200; number++) {
		OK(nudge_publish_wait(me, "busy", pattern(number, 60000), 60000, number, 0));
		expect_numbers(me, number, 1);
	}
	carry_queues(2);
	EXPECT_MESSAGE(dropper, "quiet", "hello");
}

TEST(a_dropping_member_holds_nobody_up_and_gets_one_gap_in_order, SMALL_BUS)
{
	struct nudge_member *me = join(), *dropper = listening(join_as(DROPPING), "a");
	uint64_t count = 100 * stats().queue_capacity;

	OK(publish_number(me, "a", 0, 0));
	expect_numbers(dropper, 0, 1);
	for (uint64_t number = 1; number < count; number++)
		OK(publish_number(me, "a", number, 0));
	EXPECT_THAT(stats().backlog_used, <=, 32 * KIB);
	EXPECT_EQ(nudge_pending(dropper), NUDGE_CHANNEL);

	struct nudge_message gap = await_message(dropper);

	EXPECT_EQ(gap.flags & ~NUDGE_LAST, NUDGE_GAP | NUDGE_PREFIX);
	EXPECT_TEXT(gap.channel, "");
	EXPECT_EQ(gap.size, 0);

	struct nudge_message resumed = await_message(dropper);

	EXPECT(resumed.tag > 1 && is_number(&resumed, resumed.tag));
	EXPECT_THAT(resumed.position, >=, gap.position);
	expect_numbers(dropper, resumed.tag + 1, count - resumed.tag - 1);
	EXPECT_NO_MESSAGE(dropper);
	OK(publish_number(me, "a", count, 0));
	expect_numbers(dropper, count, 1);
}

TEST(a_dropping_member_that_missed_nothing_gets_no_gap, SMALL_BUS)
{
	struct nudge_member *dropper = listening(join_as(DROPPING), "a");

	carry_queues(10);
	OK(say(dropper, "a", "one"));
	EXPECT_MESSAGE(dropper, "a", "one"); /* and it stops short of finding the queue empty */
	carry_queues(10);
	OK(say(dropper, "a", "two"));
	EXPECT_MESSAGE(dropper, "a", "two");
}

TEST(a_dropping_member_gets_each_message_or_a_gap_before_the_next, SMALL_BUS)
{
	enum {
		MESSAGES = 100000
	};
	struct nudge_member *me = join();
	struct peer dropper;

	if (spawn(&dropper)) {
		uint64_t next = 0, gaps = 0;
		bool excused = false;

		me = listening(join_as(DROPPING), "a");
		ready(me);
		await_step(1);
		while (next < MESSAGES) {
			struct nudge_message message = await_message(me);

			if (!(message.flags & NUDGE_GAP)) {
				EXPECT(excused ? message.tag >= next : message.tag == next);
				EXPECT(is_number(&message, message.tag));
				next = message.tag + 1;
			}
			excused = message.flags & NUDGE_GAP;
			gaps += excused;
		}
		EXPECT_THAT(gaps, >, 0);
		finish();
	}
	for (uint64_t number = 0; number < MESSAGES; number++) {
		OK(publish_number(me, "a", number, 0));
		if (number == MESSAGES / 10)
			reach(1);
	}
	await_exit(&dropper);
}
