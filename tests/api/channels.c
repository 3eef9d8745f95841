/* channels.c: names, prefixes, payloads and gaps. */
#include "support/api.h"

static struct nudge_member *listening_under(struct nudge_member *me, const char *prefix)
{
	OK(nudge_subscribe(me, prefix, NUDGE_PREFIX, NULL));
	return me;
}

static void expect_gap(struct nudge_member *me, const char *channel, uint32_t flags)
{
	struct nudge_message gap;

	EXPECT_EQ(nudge_receive(me, &gap), 1);
	EXPECT_TEXT(gap.channel, channel);
	EXPECT_EQ(gap.flags & ~NUDGE_LAST, NUDGE_GAP | flags);
	EXPECT_EQ(gap.size, 0);
}

TEST(a_publish_wakes_its_subscriber, .on = ANY_LATCH)
{
	struct peer subscriber;

	if (spawn(&subscriber)) {
		struct nudge_member *me = listening(join_latched(), "a");

		ready(me);
		EXPECT_EQ(await_reasons(me), NUDGE_CHANNEL);
		EXPECT_MESSAGE(me, "a", "hello");
		EXPECT_NO_MESSAGE(me);
		EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
		finish();
	}
	await_asleep(&subscriber);
	OK(say(join(), "a", "hello"));
	await_exit(&subscriber);
}

TEST(the_channel_reason_is_raised_until_receive_finds_nothing, .on = ANY_LATCH)
{
	struct nudge_member *me = listening(join_latched(), "a");

	for (int i = 0; i < 3; i++)
		OK(say(me, "a", "text"));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(nudge_pending(me), NUDGE_CHANNEL);
		EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
		EXPECT_EQ(await_reasons(me), NUDGE_CHANNEL);
		EXPECT_MESSAGE(me, "a", "text");
	}
	EXPECT_NO_MESSAGE(me);
	EXPECT_EQ(nudge_pending(me), 0);
}

TEST(a_message_tells_its_sender_tag_and_position)
{
	struct nudge_member *me = join(), *publisher = listening(join(), "a");
	uint64_t since;

	OK(say(publisher, "a", "before"));
	OK(nudge_subscribe(me, "a", 0, &since));
	EXPECT_EQ(since, stats().position);
	OK(nudge_publish_wait(publisher, "a", "after", 5, UINT64_MAX, 0));

	struct nudge_message message = EXPECT_MESSAGE(me, "a", "after");

	EXPECT_EQ(message.sender, nudge_self(publisher));
	EXPECT(message.tag == UINT64_MAX);
	EXPECT_EQ(message.position, since);
	EXPECT_EQ(message.flags, NUDGE_LAST);

	message = EXPECT_MESSAGE(publisher, "a", "before");
	EXPECT(message.tag == 0 && message.position < since);
	EXPECT_EQ(EXPECT_MESSAGE(publisher, "a", "after").position, since);
}

TEST(every_publish_that_starts_after_subscribe_returns_is_heard, SMALL_BUS)
{
	_Atomic uint64_t *started = shared_memory(sizeof *started);
	struct nudge_member *me = join();
	struct peer publisher;

	if (spawn(&publisher)) {
		me = join();
		ready(me);
		/* It keeps a pace, or on one CPU each round would wait out its time slice. */
		for (;; let_time_pass(1))
			for (int i = 0; i < 10; i++)
				OK(publish_number(me, "a", ++*started, NUDGE_FOREVER));
	}
	for (int round = 0; round < 300; round++) {
		uint64_t since;

		OK(nudge_subscribe(me, "a", 0, &since));

		uint64_t first_owed = *started + 1;
		struct nudge_message message = await_message(me);

		EXPECT_THAT(message.tag, <=, first_owed);
		EXPECT_THAT(message.position, >=, since);
		expect_numbers(me, message.tag + 1, 3);
		OK(nudge_unsubscribe(me, "a", 0));
	}
	kill_peer(&publisher);
}

TEST(a_payload_of_any_size_arrives_aligned_whole_and_terminated, .bus.max_payload = MIB)
{
	static const size_t edges[] = {40, 16 * KIB, 64 * KIB, MIB};
	struct nudge_member *me = listening(join(), "odd");

	for (size_t i = 0; i < COUNT(edges); i++) {
		for (size_t less = 0; less <= (edges[i] == 16 * KIB ? 200 : 40); less++) {
			size_t size = edges[i] - less;

			OK(nudge_publish(me, "odd", size ? pattern(less, size) : NULL, size));

			struct nudge_message message = await_message(me);

			EXPECT_EQ(message.size, size);
			OK((uintptr_t)message.data % 8);
			OK(memcmp(message.data, pattern(less, size), size));
			OK(((const char *)message.data)[size]);
		}
	}
}

TEST(an_oversized_payload_is_refused_even_if_nobody_listens, .bus.max_payload = 1000)
{
	struct nudge_member *me = listening(join(), "a");
	const void *data = pattern(0, 1001);

	EXPECT_EQ(nudge_publish(me, "a", data, 1001), -EMSGSIZE);
	EXPECT_EQ(nudge_publish(me, "unheard", data, 1001), -EMSGSIZE);
	EXPECT_EQ(nudge_publish(me, "a", data, SIZE_MAX), -EMSGSIZE);
	EXPECT_EQ(nudge_publish_wait(me, "a", data, 1001, 0, NUDGE_FOREVER), -EMSGSIZE);
	EXPECT_NO_MESSAGE(me);
}

TEST(a_message_stays_valid_until_the_next_receive, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");

	OK(say(me, "a", "keep me"));

	struct nudge_message message = await_message(me);

	OK(nudge_unsubscribe(me, "a", 0));
	OK(say(listening(me, "b"), "b", "another"));
	carry_queues(10);
	await_reasons(me);
	EXPECT_TEXT(message.channel, "a");
	EXPECT_TEXT((const char *)message.data, "keep me");

	OK(nudge_publish(me, "b", message.data, message.size));
	EXPECT_MESSAGE(me, "b", "another");
	EXPECT_MESSAGE(me, "b", "keep me");
}

TEST(names_of_255_bytes_stay_distinct_and_longer_ones_are_refused)
{
	char name[NUDGE_MAX_CHANNEL + 2] = {0};
	struct nudge_member *me = join();

	for (int i = 0; i < NUDGE_MAX_CHANNEL; i++)
		name[i] = (char)(i + 1); /* every byte but NUL */
	listening(me, name);
	OK(say(me, name, "mine"));
	EXPECT_MESSAGE(me, name, "mine");
	name[NUDGE_MAX_CHANNEL - 1] = 'x';
	OK(say(me, name, "not mine"));

	name[NUDGE_MAX_CHANNEL] = '/';
	EXPECT_EQ(nudge_subscribe(me, name, 0, NULL), -ENAMETOOLONG);
	EXPECT_EQ(nudge_subscribe(me, name, NUDGE_PREFIX, NULL), -ENAMETOOLONG);
	EXPECT_EQ(say(me, name, ""), -ENAMETOOLONG);
	EXPECT_EQ(nudge_publish_gap(me, name, 0, 0), -ENAMETOOLONG);
	EXPECT_EQ(add_text(new_batch(0), name, ""), -ENAMETOOLONG);
	EXPECT_NO_MESSAGE(me);
}

TEST(names_with_equal_hashes_stay_distinct)
{
	char first[32], second[32];

	find_colliding_names(first, second);

	struct nudge_member *one = listening(join(), first);
	struct nudge_member *both = listening(listening(join(), first), second);

	EXPECT_EQ(nudge_unsubscribe(one, second, 0), -ENOENT);
	OK(say(one, second, "2"));
	OK(say(one, first, "1"));
	EXPECT_MESSAGE(one, first, "1");
	EXPECT_MESSAGE(both, second, "2");
	EXPECT_MESSAGE(both, first, "1");
	EXPECT_NO_MESSAGE(both);

	OK(nudge_unsubscribe(both, first, 0));
	OK(say(one, first, "1"));
	OK(say(one, second, "2"));
	EXPECT_MESSAGE(both, second, "2");
}

TEST(subscriptions_are_counted_and_deliver_once)
{
	struct nudge_member *me = join();
	uint64_t first, second;

	OK(nudge_subscribe(me, "a", 0, &first));
	OK(say(me, "a", "one"));
	OK(nudge_subscribe(me, "a", 0, &second));
	EXPECT_THAT(second, >=, first);
	OK(nudge_unsubscribe(me, "a", 0));
	OK(say(me, "a", "two"));
	EXPECT_MESSAGE(me, "a", "one");
	EXPECT_MESSAGE(me, "a", "two");
	OK(nudge_unsubscribe(me, "a", 0));
	EXPECT_EQ(nudge_unsubscribe(me, "a", 0), -ENOENT);
	OK(say(me, "a", "three"));
	EXPECT_NO_MESSAGE(me);
}

TEST(the_last_unsubscribe_discards_unread_messages_for_good)
{
	struct nudge_member *me = listening(listening(join(), "a"), "b");

	OK(say(me, "b", "read"));
	OK(say(me, "a", "discarded"));
	OK(say(me, "b", "kept"));
	EXPECT_MESSAGE(me, "b", "read");
	OK(nudge_unsubscribe(me, "a", 0));
	OK(say(listening(me, "a"), "a", "new"));
	EXPECT_MESSAGE(me, "b", "kept");
	EXPECT_MESSAGE(me, "a", "new");
}

TEST(a_prefix_hears_what_starts_with_it_and_nothing_else)
{
	static const char *const heard[] = {"orders/", "orders/1", "orders/eu/1.x", "a.b", "c:d:e"};
	static const char *const unheard[] = {"orders", "orders.1", "Orders/1", "x/orders/", "c:e"};
	struct nudge_member *me = join(), *publisher = join();

	listening_under(listening_under(listening_under(me, "orders/"), "a."), "c:d:");
	for (size_t i = 0; i < COUNT(heard); i++) {
		OK(say(publisher, unheard[i], "no"));
		EXPECT_EQ(nudge_pending(me), 0); /* filtered before the wake-up */
		OK(say(publisher, heard[i], "yes"));
		EXPECT_EQ(EXPECT_MESSAGE(me, heard[i], "yes").flags, NUDGE_LAST);
		EXPECT_NO_MESSAGE(me);
	}
}

TEST(a_prefix_must_end_in_a_separator)
{
	struct nudge_member *me = join();

	EXPECT_EQ(nudge_subscribe(me, "orders", NUDGE_PREFIX, NULL), -EINVAL);
	EXPECT_EQ(nudge_publish_gap(me, "orders", NUDGE_PREFIX, 0), -EINVAL);
}

TEST(a_prefix_and_a_name_of_one_spelling_are_two_subscriptions)
{
	struct nudge_member *me = listening(join(), "a/");

	OK(say(me, "a/b", "under"));
	EXPECT_NO_MESSAGE(me);
	EXPECT_EQ(nudge_unsubscribe(me, "a/", NUDGE_PREFIX), -ENOENT);
	OK(nudge_unsubscribe(listening_under(me, "a/"), "a/", 0));
	OK(say(me, "a/b", "under"));
	EXPECT_MESSAGE(me, "a/b", "under");
}

TEST(overlapping_subscriptions_deliver_once)
{
	struct nudge_member *me = listening(join(), "a/b/c");

	OK(say(listening_under(listening_under(me, "a/"), "a/b/"), "a/b/c", "one"));
	OK(say(me, "a/b/c", "two"));
	EXPECT_MESSAGE(me, "a/b/c", "one");
	OK(nudge_unsubscribe(me, "a/b/c", 0));
	OK(nudge_unsubscribe(me, "a/", NUDGE_PREFIX));
	EXPECT_MESSAGE(me, "a/b/c", "two");
	EXPECT_NO_MESSAGE(me);
}

TEST(a_name_made_of_separators_reaches_its_deepest_prefix)
{
	char name[NUDGE_MAX_CHANNEL + 1] = {0};
	struct nudge_member *me = listening_under(join(), memset(name, '/', NUDGE_MAX_CHANNEL));

	OK(say(me, name + 1, "too shallow"));
	OK(say(me, name, "deep"));
	EXPECT_MESSAGE(me, name, "deep");
}

TEST(a_channel_that_nobody_hears_takes_no_room)
{
	struct nudge_member *me = listening(join(), "heard");
	uint64_t before = stats().position;

	OK(nudge_unsubscribe(listening(me, "no longer"), "no longer", 0));
	OK(say(me, "never", "text"));
	OK(say(me, "no longer", "text"));
	OK(nudge_publish_gap(me, "never", 0, 0));
	EXPECT_EQ(stats().position, before);
}

TEST(a_published_gap_takes_its_place_among_the_messages)
{
	struct nudge_member *exact = listening(join(), "a/b"),
			    *above = listening_under(join(), "a/");
	struct nudge_member *other = listening(join(), "a/c");

	OK(say(other, "a/b", "before"));
	OK(nudge_publish_gap(other, "a/b", 0, 0));
	OK(say(other, "a/b", "after"));
	for (int i = 0; i < 2; i++) {
		EXPECT_MESSAGE(i ? above : exact, "a/b", "before");
		expect_gap(i ? above : exact, "a/b", 0);
		EXPECT_MESSAGE(i ? above : exact, "a/b", "after");
	}
	EXPECT_NO_MESSAGE(other);
}

TEST(a_gap_for_a_prefix_reaches_once_whoever_hears_anything_under_it)
{
	struct nudge_member *reached[] = {
		listening(listening(join(), "a/b/1"), "a/b/2"),
		listening_under(join(), "a/b/c/"),
		listening_under(join(), "a/b/"),
		listening_under(join(), "a/"),
	};
	struct nudge_member *beside = listening_under(listening(join(), "a/b"), "a/c/");

	OK(nudge_publish_gap(beside, "a/b/", NUDGE_PREFIX, 0));
	for (size_t i = 0; i < COUNT(reached); i++) {
		EXPECT_EQ(nudge_pending(reached[i]), NUDGE_CHANNEL);
		expect_gap(reached[i], "a/b/", NUDGE_PREFIX);
		EXPECT_NO_MESSAGE(reached[i]);
	}
	EXPECT_NO_MESSAGE(beside);
}
