/* audiences.c: what a publisher remembers of many channels is never out of date. */
#include "support/api.h"
#include "support/random.h"

#define READERS 70    /* so that they lie in two words of a bitmap */
#define CHANNELS 1500 /* more than a publisher remembers */

static const char *name_of(uint32_t channel)
{
	static char name[16];

	snprintf(name, sizeof name, "%c/%u", channel % 2 ? 'x' : 'y', channel);
	return name;
}

/* A reader is woken by the publisher's audience alone, so each is left parked and then asked. */
TEST(a_publish_on_any_of_many_channels_reaches_whoever_has_subscribed_by_then,
     .bus.members = READERS + 1)
{
	static bool has[READERS][CHANNELS];
	struct nudge_member *readers[READERS], *publisher = join();
	bool first_has_prefix = false;
	uint64_t rng = 1;

	for (int i = 0; i < READERS; i++)
		readers[i] = join();
	for (int step = 0; step < 30000; step++) {
		uint32_t channel = random_below(&rng, one_in(&rng, 4) ? CHANNELS : 20);
		uint32_t who = random_below(&rng, 4) * (READERS - 1) / 3;

		if (one_in(&rng, 50)) {
			OK(has[who][channel]
			           ? nudge_unsubscribe(readers[who], name_of(channel), 0)
			           : nudge_subscribe(readers[who], name_of(channel), 0, NULL));
			has[who][channel] ^= true;
		} else if (one_in(&rng, 1000)) {
			OK(first_has_prefix
			           ? nudge_unsubscribe(readers[0], "x/", NUDGE_PREFIX)
			           : nudge_subscribe(readers[0], "x/", NUDGE_PREFIX, NULL));
			first_has_prefix ^= true;
		}
		OK(say(publisher, name_of(channel), "text"));
		for (int i = 0; i < READERS; i++) {
			if (has[i][channel] || (i == 0 && first_has_prefix && channel % 2))
				EXPECT_MESSAGE(readers[i], name_of(channel), "text");
			EXPECT_NO_MESSAGE(readers[i]);
		}
	}
}

TEST(a_prefix_tells_apart_two_names_that_have_one_hash)
{
	struct nudge_member *publisher = join(), *reader = join();
	char under[32], other[32], prefix[32];

	find_colliding_names(under, other);
	snprintf(prefix, sizeof prefix, "%.*s", (int)strcspn(under, "/") + 1, under);
	OK(nudge_subscribe(reader, prefix, NUDGE_PREFIX, NULL));
	OK(say(publisher, other, "text"));
	OK(say(publisher, under, "text"));
	EXPECT_MESSAGE(reader, under, "text");
	EXPECT_NO_MESSAGE(reader);
}

/* Publishes on "both" and then four times on "other", until the first is refused. */
static uint64_t fill_in_turn(struct nudge_member *publisher, struct nudge_member *busy)
{
	for (uint64_t count = 0;; count++) {
		int result = publish_number(publisher, "both", count, 0);

		if (result == -EAGAIN)
			return count;
		OK(result);
		for (int i = 0; i < 4; i++)
			OK(publish_number(publisher, "other", 0, 0));
		discard_messages(busy);
	}
}

#define LIMIT (64 * KIB)

static void expect_owed_the_limit(const struct nudge_member *stalled)
{
	EXPECT_THAT(info(nudge_self(stalled)).backlog, >=, LIMIT);
	EXPECT_THAT(info(nudge_self(stalled)).backlog, <=, LIMIT + LIMIT / 32);
}

TEST(a_member_is_not_charged_for_its_publishers_other_channels, .bus.backlog_limit = LIMIT)
{
	struct nudge_member *stalled = listening(join(), "both");
	struct nudge_member *busy = listening(listening(join(), "both"), "other");
	uint64_t count = fill_in_turn(join(), busy);

	expect_owed_the_limit(stalled);
	expect_numbers(stalled, 0, count);
}

TEST(nor_for_a_channel_that_it_has_given_up, .bus.backlog_limit = LIMIT)
{
	struct nudge_member *stalled = listening(listening(join(), "a"), "b"), *publisher = join();

	while (info(nudge_self(stalled)).backlog < LIMIT / 2)
		OK(publish_number(publisher, "b", 0, 0));
	OK(nudge_unsubscribe(stalled, "b", 0));
	publish_until_refused(publisher, "a");
	expect_owed_the_limit(stalled);
}

TEST(nor_for_what_another_publisher_sends_to_others, .bus.backlog_limit = LIMIT)
{
	struct nudge_member *stalled = listening(join(), "a"), *busy = listening(join(), "b");
	struct nudge_member *first = join(), *second = join();

	for (uint64_t number = 0; publish_number(first, "a", number, 0) == 0; number++) {
		OK(publish_number(second, "b", number, 0));
		discard_messages(busy);
	}
	expect_owed_the_limit(stalled);
}

TEST(it_is_charged_for_every_channel_that_it_has, .bus.backlog_limit = LIMIT)
{
	struct nudge_member *stalled = listening(listening(join(), "a"), "b"), *publisher = join();

	for (uint64_t number = 0;
	     publish_number(publisher, number % 2 ? "a" : "b", number, 0) == 0;)
		number++;
	expect_owed_the_limit(stalled);
}
