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

/* The limit is kept in blocks of 16 KiB, and each message has a header. */
TEST(a_trickle_to_a_stalled_member_is_held_at_about_its_limit, .bus.queue_size = 32 * KIB,
     .bus.backlog_limit = 128 * KIB)
{
	struct nudge_member *me = join(), *slow = listening(join(), "a");
	uint64_t accepted = 0;

	while (nudge_publish_wait(me, "a", pattern(accepted, KIB), KIB, accepted, 0) == 0) {
		EXPECT_THAT(++accepted, <=, 128 + 16);
		carry_queues(1);
	}
	EXPECT_THAT(accepted, >=, 128 - 32);
	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	expect_numbers(slow, 0, accepted);
	EXPECT_NO_MESSAGE(slow);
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

TEST(a_full_backlog_pool_refuses_and_loses_nothing, .bus.queue_size = 32 * KIB,
     .bus.backlog_size = 256 * KIB, .bus.max_payload = KIB, .bus.max_batch = KIB)
{
	struct nudge_member *me = join(), *slow[8];

	for (size_t i = 0; i < COUNT(slow); i++)
		slow[i] = listening(join(), "a");

	uint64_t accepted = publish_until_refused(me, "a");

	EXPECT(nudge_held_by(me) != 0);
	for (size_t i = 0; i < COUNT(slow); i++) {
		expect_numbers(slow[i], 0, accepted);
		EXPECT_NO_MESSAGE(slow[i]);
	}
	EXPECT(nudge_take(me) & NUDGE_ROOM);
	OK(say(me, "a", "room again"));
}

TEST(the_default_backlogs_have_room_for_three_members_that_stall_flat_out, .bus.members = 256,
     .bus.flags = NUDGE_BUS_NO_EVENTFDS)
{
	struct nudge_member *me = join(), *stalled[3];
	uint64_t accepted = 0;

	for (size_t i = 0; i < COUNT(stalled); i++)
		stalled[i] = listening(join(), "a");
	while (nudge_publish_wait(me, "a", pattern(accepted, KIB), KIB, accepted, 0) == 0)
		accepted++;
	carry_queues(3);
	for (size_t i = 0; i < COUNT(stalled); i++)
		expect_numbers(stalled[i], 0, accepted);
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
	uint64_t accepted = publish_until_refused(me, "a");

	for (int i = 0; i < 2000; i++) {
		OK(nudge_publish_gap(me, "other/", NUDGE_PREFIX, 0));
		EXPECT(await_message(me).flags & NUDGE_GAP);
	}
	expect_numbers(slow, 0, accepted);
}

TEST(a_dropping_member_holds_nobody_up_and_gets_one_gap_in_order, SMALL_BUS)
{
	struct nudge_member *me = join(), *dropper = listening(join_as(DROPPING), "a");
	uint64_t count = 100 * stats().queue_capacity;

	OK(publish_number(me, "a", 0, 0));
	expect_numbers(dropper, 0, 1);
	for (uint64_t number = 1; number < count; number++)
		OK(publish_number(me, "a", number, 0));
	EXPECT_EQ(stats().backlog_used, 0);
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
