/* batches.c: messages that commit together, in one step or two. */
#include "support/api.h"

static struct nudge_batch *batch_of(const char *channel, const char *text)
{
	struct nudge_batch *batch = new_batch(0);

	OK(add_text(batch, channel, text));
	return batch;
}

/* Numbers from 0, in a batch too large for an ordinary block. */
static struct nudge_batch *large_batch(const char *channel, int count)
{
	struct nudge_batch *batch = new_batch(0);

	for (int number = 0; number < count; number++)
		OK(nudge_batch_add(batch, channel, pattern(number, 10 * KIB), 10 * KIB, number));
	return batch;
}

TEST(a_batch_has_one_position_and_each_member_is_told_its_last)
{
	struct nudge_member *all = listening(listening(join(), "a"), "b");
	struct nudge_member *some = listening(join(), "a");
	struct nudge_batch *batch = batch_of("a", "1");
	uint64_t position = stats().position;

	OK(add_text(batch, "a", "2") | add_text(batch, "b", "3") | add_text(batch, "c", "4"));
	OK(nudge_publish_batch(all, batch, 0));
	EXPECT_EQ(stats().position, position + 1);
	EXPECT_EQ(EXPECT_MESSAGE(all, "a", "1").position, position);
	EXPECT_EQ(EXPECT_MESSAGE(all, "a", "2").flags, 0);
	EXPECT_EQ(EXPECT_MESSAGE(all, "b", "3").flags, NUDGE_LAST);
	EXPECT_EQ(EXPECT_MESSAGE(some, "a", "1").flags, 0);

	struct nudge_message last = EXPECT_MESSAGE(some, "a", "2");

	EXPECT(last.flags == NUDGE_LAST && last.position == position);
	EXPECT_NO_MESSAGE(some);
}

TEST(a_batch_copies_its_messages_and_any_member_may_publish_it_again)
{
	struct nudge_member *first = listening(join(), "a"), *second = join();
	char channel[] = "a", text[] = "text";
	struct nudge_batch *batch = batch_of(channel, text);

	channel[0] = text[0] = 'x';
	OK(nudge_publish_batch(first, batch, 0));
	OK(nudge_publish_batch(second, batch, 0));
	EXPECT_EQ(nudge_batch_mark(batch), 1);
	EXPECT_EQ(EXPECT_MESSAGE(first, "a", "text").sender, nudge_self(first));
	EXPECT_EQ(EXPECT_MESSAGE(first, "a", "text").sender, nudge_self(second));
}

TEST(an_empty_batch_publishes_nothing)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);
	uint64_t position = stats().position;

	OK(nudge_publish_batch(me, batch, 0));
	OK(nudge_prepare(me, batch, 0));
	OK(nudge_commit(me));
	EXPECT_EQ(stats().position, position);
	EXPECT_EQ(nudge_pending(me), 0);
}

TEST(folding_leaves_out_only_what_is_equal_in_channel_payload_and_tag)
{
	struct nudge_member *me = listening(listening(join(), "a"), "ab");
	struct nudge_batch *folding = new_batch(NUDGE_BATCH_FOLD), *plain = batch_of("a", "bc");

	for (int round = 0; round < 3; round++) {
		OK(add_text(folding, "a", "bc") | add_text(folding, "ab", "c"));
		OK(add_text(folding, "a", "b") | nudge_batch_add(folding, "a", "bc", 2, 1));
	}
	OK(add_text(plain, "a", "bc"));
	EXPECT_EQ(nudge_batch_mark(plain), 2);
	OK(nudge_publish_batch(me, folding, 0));
	EXPECT_MESSAGE(me, "a", "bc");
	EXPECT_MESSAGE(me, "ab", "c");
	EXPECT_MESSAGE(me, "a", "b");
	EXPECT_EQ(EXPECT_MESSAGE(me, "a", "bc").tag, 1);
	EXPECT_NO_MESSAGE(me);
}

TEST(folding_forgets_what_was_rewound_however_large_the_batch)
{
	struct nudge_batch *batch = new_batch(NUDGE_BATCH_FOLD);

	for (size_t mark = 10000; mark > 0; mark /= 3) {
		for (int number = 0; number < 10000; number++)
			OK(nudge_batch_add(batch, "a", &number, sizeof number, 0));
		EXPECT_EQ(nudge_batch_mark(batch), 10000);
		OK(nudge_batch_rewind(batch, mark));
		EXPECT_EQ(nudge_batch_mark(batch), mark);
	}
}

TEST(a_rewind_returns_to_its_savepoint)
{
	struct nudge_member *me = listening(join(), "a"), *spared = listening(join(), "b");
	struct nudge_batch *batch = batch_of("a", "kept");
	size_t mark = nudge_batch_mark(batch);

	OK(add_text(batch, "a", "undone") | add_text(batch, "b", "undone"));
	EXPECT_EQ(nudge_batch_rewind(batch, 4), -EINVAL);
	OK(nudge_batch_rewind(batch, mark));
	OK(add_text(batch, "a", "added"));
	OK(nudge_publish_batch(me, batch, 0));
	EXPECT_EQ(nudge_pending(spared), 0);
	OK(nudge_batch_rewind(batch, 0));
	OK(nudge_publish_batch(me, batch, 0));
	EXPECT_MESSAGE(me, "a", "kept");
	EXPECT_EQ(EXPECT_MESSAGE(me, "a", "added").flags, NUDGE_LAST);
	EXPECT_NO_MESSAGE(me);
}

TEST(an_oversized_message_is_refused_when_it_is_added, .bus.max_payload = 8000)
{
	struct nudge_batch *batch = new_batch(0);

	OK(nudge_batch_add(batch, "a", pattern(0, 8000), 8000, 0));
	EXPECT_EQ(nudge_batch_add(batch, "a", pattern(0, 8001), 8001, 0), -EMSGSIZE);
	EXPECT_EQ(nudge_batch_mark(batch), 1);
}

TEST(a_batch_fills_to_its_limit_at_the_stated_cost_and_arrives_whole)
{
	struct nudge_member *me = listening(join(), "channel");
	struct nudge_batch *batch = new_batch(NUDGE_BATCH_FOLD);

	for (size_t size = 1; size <= 9; size++) {
		uint64_t count = 0;
		int result;

		OK(nudge_batch_rewind(batch, 0));
		while (!(result = nudge_batch_add(batch, "channel", pattern(count, size), size,
		                                  count)))
			count++;
		EXPECT_EQ(result, -E2BIG);
		EXPECT_THAT(count, >=, MIB / (strlen("channel") + size + 34));
		OK(nudge_batch_add(batch, "channel", pattern(0, size), size, 0)); /* it folds */
		OK(nudge_publish_batch(me, batch, 0));
		expect_numbers(me, 0, count);
		EXPECT_NO_MESSAGE(me);
	}
}

TEST(a_batch_made_for_a_roomier_bus_is_refused, .bus.max_payload = 100, .bus.max_batch = 1000)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch;
	struct nudge_bus *roomy;

	OK(nudge_bus_create(BUS_OPTIONS(.members = 1), &roomy));
	OK(nudge_batch_create(roomy, 0, &batch));
	OK(nudge_batch_add(batch, "a", pattern(0, 60 * KIB), 60 * KIB, 0));
	EXPECT_THAT(nudge_publish_batch(me, batch, 0), <, 0);
	EXPECT_NO_MESSAGE(me);
	nudge_batch_destroy(batch);
	nudge_bus_close(roomy);
}

TEST(a_prepared_batch_is_a_copy_that_nobody_sees_before_the_commit)
{
	struct nudge_member *me = join(), *subscriber = listening(join(), "a");
	struct nudge_batch *batch = batch_of("a", "text");

	OK(nudge_prepare(me, batch, 0));
	OK(nudge_batch_rewind(batch, 0) | add_text(batch, "a", "else"));
	EXPECT_EQ(nudge_pending(subscriber), 0);
	EXPECT_NO_MESSAGE(subscriber);
	OK(nudge_commit(me));
	EXPECT_EQ(nudge_pending(subscriber), NUDGE_CHANNEL);
	EXPECT_MESSAGE(subscriber, "a", "text");
	EXPECT_EQ(nudge_commit(me), -EINVAL);
	EXPECT_NO_MESSAGE(subscriber);
}

TEST(whoever_subscribes_before_the_commit_hears_it)
{
	struct nudge_member *me = join();

	OK(nudge_prepare(me, batch_of("a", "text"), 0));

	struct nudge_member *latecomer = listening(join(), "a");

	OK(nudge_commit(me));
	EXPECT_MESSAGE(latecomer, "a", "text");
}

TEST(the_order_is_that_of_the_commits)
{
	struct nudge_member *first = listening(join(), "a"), *second = join();

	OK(nudge_prepare(first, batch_of("a", "prepared first"), 0));
	OK(nudge_prepare(second, batch_of("a", "committed first"), 0));
	OK(nudge_commit(second));
	OK(nudge_commit(first));
	EXPECT_MESSAGE(first, "a", "committed first");
	EXPECT_MESSAGE(first, "a", "prepared first");
}

TEST(a_member_with_a_prepared_batch_publishes_nothing_else)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch = batch_of("a", "aborted");

	nudge_abort(me);
	OK(nudge_prepare(me, batch, 0));
	EXPECT_EQ(say(me, "a", "refused"), -EBUSY);
	EXPECT_EQ(say(me, "unheard", "refused"), -EBUSY);
	EXPECT_EQ(publish_number(me, "a", 0, NUDGE_FOREVER), -EBUSY);
	EXPECT_EQ(nudge_publish_gap(me, "a", 0, 0), -EBUSY);
	EXPECT_EQ(nudge_publish_batch(me, batch, 0), -EBUSY);
	EXPECT_EQ(nudge_prepare(me, batch, 0), -EBUSY);
	nudge_abort(me);
	EXPECT_EQ(nudge_commit(me), -EINVAL);
	OK(say(me, "a", "accepted"));
	EXPECT_MESSAGE(me, "a", "accepted");
}

static void expect_only_a_gap(struct nudge_member *me)
{
	struct nudge_message gap;

	EXPECT_EQ(nudge_receive(me, &gap), 1);
	EXPECT_EQ(gap.flags, NUDGE_GAP | NUDGE_LAST);
	EXPECT_EQ(gap.size, 0);
	EXPECT_NO_MESSAGE(me);
}

TEST(aborts_and_departures_give_their_room_back, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *small = batch_of("a", "text"), *large = large_batch("a", 10);

	for (int round = 0; round < 300; round++) {
		struct nudge_member *visitor = join();

		OK(nudge_prepare(me, round % 2 ? small : large, 0));
		nudge_abort(me);
		OK(nudge_prepare(visitor, round % 2 ? small : large, 0));
		leave(visitor);
		expect_only_a_gap(me);
	}
	EXPECT_THAT(stats().blocks_held, <=, 1);
}

TEST(a_stopped_process_with_a_prepared_batch_delays_nobody, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct peer publisher;

	if (spawn(&publisher)) {
		me = join();
		OK(nudge_prepare(me, batch_of("a", "worth the wait"), 0));
		ready(me);
		await_step(1);
		OK(nudge_commit(me));
		finish();
	}
	stop_peer(&publisher);
	carry_queues(10);
	reach(1);
	resume_peer(&publisher);
	await_exit(&publisher);
	EXPECT_MESSAGE(me, "a", "worth the wait");
}

TEST(a_death_before_the_commit_publishes_only_a_gap_and_keeps_no_room, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *large = large_batch("a", 10);

	for (int round = 0; round < 20; round++) {
		struct peer publisher;

		if (spawn(&publisher)) {
			OK(nudge_prepare(join(), large, 0));
			finish();
		}
		await_exit(&publisher);
		EXPECT_EQ(nudge_reap(bus, 0), 1);
		expect_only_a_gap(me);
	}
	OK(nudge_publish_batch(me, large, 0));
	expect_numbers(me, 0, 10);
}

TEST(every_member_can_commit_when_publishes_are_refused, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a"), *flooder = join(), *members[6];
	struct nudge_batch *batch = batch_of("a", "committed");

	for (size_t i = 0; i < COUNT(members); i++)
		OK(nudge_prepare(members[i] = join(), batch, 0));

	uint64_t accepted = publish_until_refused(flooder, "a");

	EXPECT_EQ(nudge_prepare(flooder, batch, 0), -EAGAIN);
	EXPECT_EQ(nudge_commit(flooder), -EINVAL);
	for (size_t i = 0; i < COUNT(members); i++)
		OK(nudge_commit(members[i]));
	expect_numbers(slow, 0, accepted);
	for (size_t i = 0; i < COUNT(members); i++)
		EXPECT_EQ(EXPECT_MESSAGE(slow, "a", "committed").sender, nudge_self(members[i]));
}

TEST(prepared_large_batches_hold_up_only_other_large_ones)
{
	struct nudge_member *me = listening(join(), "a"), *last = NULL, *refused;
	struct nudge_batch *large = large_batch("a", 100);
	int result;

	while ((result = nudge_prepare(refused = join(), large, 0)) == 0)
		last = refused;
	EXPECT_EQ(result, -EAGAIN);
	OK(say(me, "a", "small"));
	EXPECT_MESSAGE(me, "a", "small");

	nudge_abort(last);
	EXPECT(nudge_take(refused) & NUDGE_ROOM);
	OK(nudge_publish_batch(refused, large, 0));
	expect_numbers(me, 0, 100);
}
