/* isolation.c: however many members stall, and on whatever, the other channels go on. */
#include <stdio.h>
#include <sys/param.h>

#include "support/api.h"
#include "support/random.h"

#define DEFAULT_BUS .bus.members = 256, .bus.flags = NUDGE_BUS_NO_EVENTFDS
#define MAX_STALLED 250

/* In place of a message's size: a batch of messages that fills max_batch. */
#define LARGEST_BATCH SIZE_MAX

static struct nudge_batch *batch;

static struct nudge_bus_options limits(void)
{
	struct nudge_bus_options result = {.size = sizeof result};

	OK(nudge_bus_limits(bus, &result));
	return result;
}

/* Channels whose names are their numbers. The result lasts until the next call. */
static const char *channel_of(size_t number)
{
	static char name[24];

	snprintf(name, sizeof name, "%zu", number);
	return name;
}

/* Publishes numbered messages of @size from @next on, and counts them there. False if refused. */
static bool offer(struct nudge_member *me, const char *channel, size_t size, uint64_t *next)
{
	uint64_t count = 0;
	int result;

	if (size == LARGEST_BATCH) {
		size = MIN(limits().max_payload, limits().max_batch / 32 - 64);
		OK(nudge_batch_rewind(batch, 0));
		while (nudge_batch_add(batch, channel, pattern(*next + count, size), size,
		                       *next + count) == 0)
			count++;
		result = nudge_publish_batch(me, batch, 0);
	} else {
		result = nudge_publish_wait(me, channel, pattern(*next, size), size, *next, 0);
		count = 1;
	}
	if (result == -EAGAIN)
		return false;
	OK(result);
	*next += count;
	return true;
}

/* Reads on from the number @next, and expects to find exactly those below @end. */
static void expect_up_to(struct nudge_member *me, uint64_t *next, uint64_t end)
{
	struct nudge_message message;

	for (; *next < end; ++*next) {
		EXPECT_EQ(nudge_receive(me, &message), 1);
		EXPECT(!(message.flags & NUDGE_GAP) && message.tag == *next);
		EXPECT(!message.size || is_number(&message, *next));
	}
	EXPECT_NO_MESSAGE(me);
}

/* A pair that keeps up must never be refused, while the queue turns over twice. */
static void expect_healthy_pair_goes_on(size_t size)
{
	struct nudge_member *from = join(), *to = listening(join(), "healthy");
	uint64_t bytes = size == LARGEST_BATCH ? limits().max_batch : size + 128;
	uint64_t sent = 0, heard = 0;

	for (uint64_t i = 0; i < 8 + 2 * limits().queue_size / bytes; i++) {
		EXPECT(offer(from, "healthy", size, &sent));
		expect_up_to(to, &heard, sent);
	}
	leave(to);
	leave(from);
}

struct stall {
	const char *name;
	size_t members, channels, size;
};

/* Stalls the members, and fills each of their channels until it is refused on their account. */
static void stall_and_resume(const struct stall *stall, size_t healthy_size)
{
	struct nudge_member *me = join(), *stalled[MAX_STALLED];
	uint64_t sent[MAX_STALLED] = {0};

	batch = new_batch(0);
	for (size_t i = 0; i < stall->members; i++)
		stalled[i] = listening(join(), channel_of(i % stall->channels));
	for (size_t i = 0; i < stall->channels; i++) {
		while (offer(me, channel_of(i), stall->size, &sent[i]))
			continue;
		EXPECT(sent[i] && info(nudge_held_by(me)).behind);
		EXPECT(stall->channels == 1 || nudge_held_by(me) == nudge_self(stalled[i]));
	}
	expect_healthy_pair_goes_on(stall->size);
	expect_healthy_pair_goes_on(healthy_size);
	/* What is owed to many is stored once. Blocks that are part full can double that. */
	EXPECT_THAT(stats().backlog_used, >, 0);
	EXPECT_THAT(stats().backlog_used, <=, stall->channels * (2 * MIB + 64 * KIB));
	for (size_t i = 0; i < stall->members; i++)
		expect_up_to(stalled[i], &(uint64_t){0}, sent[i % stall->channels]);
	EXPECT_EQ(stats().backlog_used, 0);
	EXPECT(offer(me, channel_of(0), stall->size, &sent[0]));
}

#define IN_EACH_SIZE(name, members, channels)                                                      \
	{name " empty", members, channels, 0}, {name " 1 KB", members, channels, 1000},            \
		{name " half a block", members, channels, 8200},                                   \
		{name " 60 KB", members, channels, 60000},                                         \
	{                                                                                          \
		name " largest batch", members, channels, LARGEST_BATCH                            \
	}

static const struct stall stalls[] = {
	IN_EACH_SIZE("1", 1, 1),
	IN_EACH_SIZE("16 on one", 16, 1),
	IN_EACH_SIZE("16 on one each", 16, 16),
	IN_EACH_SIZE("250 on one", MAX_STALLED, 1),
	IN_EACH_SIZE("250 on one each", MAX_STALLED, MAX_STALLED),
};

TEST(by_default_stalled_members_hold_up_only_their_own_channels, EACH(stalls), DEFAULT_BUS)
{
	if (stalls[row].channels == MAX_STALLED && SIZE_MAX == UINT32_MAX)
		skip("a 32-bit process gets a smaller backlog");
	stall_and_resume(&stalls[row], LARGEST_BATCH);
}

TEST(a_long_queue_does_not_let_the_stalled_be_owed_more, DEFAULT_BUS, .bus.queue_size = 16 * MIB)
{
	stall_and_resume(&(struct stall){NULL, 3, 3, 1000}, 60000);
}

/* That is the size which a converted bus of format 1 has. */
TEST(a_small_backlog_refuses_the_stalled_before_it_is_full, DEFAULT_BUS,
     .bus.backlog_size = 15 * MIB)
{
	stall_and_resume(&(struct stall){NULL, MAX_STALLED, MAX_STALLED, 1000}, 60000);
}

TEST(a_batch_that_16_are_owed_is_stored_once, DEFAULT_BUS)
{
	struct nudge_member *me = join(), *stalled[16];
	uint64_t sent = 0;

	batch = new_batch(0);
	for (size_t i = 0; i < COUNT(stalled); i++)
		stalled[i] = listening(join(), "a");
	EXPECT(offer(me, "a", LARGEST_BATCH, &sent));
	expect_healthy_pair_goes_on(LARGEST_BATCH);

	uint64_t used = stats().backlog_used;

	EXPECT(used > MIB - 64 * KIB && used < MIB + 64 * KIB);
	for (size_t i = 0; i < COUNT(stalled); i++) {
		EXPECT_EQ(stats().backlog_used, used);
		expect_up_to(stalled[i], &(uint64_t){0}, sent);
	}
	EXPECT_EQ(stats().backlog_used, 0);
}

TEST(a_trickle_to_a_stalled_member_pins_none_of_a_slow_members_traffic, .bus.queue_size = 32 * KIB)
{
	struct nudge_member *me = join(), *stalled = listening(join(), "rare");
	struct nudge_member *slow = listening(join(), "busy");
	uint64_t rare = 0, busy = 0, heard = 0;

	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < 100; i++)
			EXPECT(offer(me, "busy", 1000, &busy) &&
			       (i || offer(me, "rare", 8, &rare)));
		expect_up_to(slow, &heard, busy);
	}
	EXPECT_EQ(stats().backlog_used, 16 * KIB);
	expect_up_to(stalled, &(uint64_t){0}, rare);
}

/* Each batch lies with those of its slowest reader, so the last to stall has to merge them all. */
TEST(batches_that_lie_with_many_others_come_back_in_order, .bus.members = 310,
     .bus.flags = NUDGE_BUS_NO_EVENTFDS, .bus.queue_size = 32 * KIB)
{
	enum {
		EARLIER = 300,
		ROUNDS = 10
	};
	struct nudge_member *me = join();
	uint64_t sent = 0;

	for (size_t i = 0; i < EARLIER; i++) {
		listening(join(), channel_of(i));
		OK(say(me, channel_of(i), "first"));
	}

	struct nudge_member *last = join();

	for (size_t i = 0; i < EARLIER; i++)
		listening(last, channel_of(i));
	while (sent < EARLIER * ROUNDS)
		EXPECT(offer(me, channel_of(sent * 7 % EARLIER), 100, &sent));
	carry_queues(2);
	EXPECT_THAT(stats().backlog_used, >=, EARLIER * 16 * KIB);
	expect_up_to(last, &(uint64_t){0}, sent);
}

TEST(a_refused_publisher_cannot_later_take_another_member_past_its_limit, DEFAULT_BUS)
{
	struct nudge_member *publishers[20];
	uint64_t sent = 0;

	batch = new_batch(0);
	for (size_t i = 0; i < COUNT(publishers); i++) {
		struct nudge_member *stalled = listening(join(), "first");

		publishers[i] = join();
		while (offer(publishers[i], "first", LARGEST_BATCH, &sent))
			continue;
		leave(stalled);
	}

	struct nudge_member *stalled = listening(join(), "second");

	for (size_t i = COUNT(publishers); i--;)
		offer(publishers[i], "second", LARGEST_BATCH, &sent);
	EXPECT_THAT(info(nudge_self(stalled)).backlog, <=, 2 * MIB + KIB);
}

/* Messages of half a block pack worst, so these take most of the backlog. */
TEST(a_member_has_its_whole_limit_while_all_the_others_are_stalled, DEFAULT_BUS)
{
	struct nudge_member *me = join();
	uint64_t sent = 0;

	if (SIZE_MAX == UINT32_MAX)
		skip("a 32-bit process gets a smaller backlog");
	for (size_t i = 0; i < MAX_STALLED; i++) {
		struct nudge_member *stalled = listening(join(), channel_of(i));

		while (offer(me, channel_of(i), 8200, &sent))
			continue;
		EXPECT_THAT(info(nudge_self(stalled)).backlog, >=, MIB);
	}
}

/* The merge follows 256 blocks at a time, which neither a stream nor a single batch need fit. */
TEST(a_long_backlog_comes_back_in_order, .bus.max_batch = 6 * MIB, .bus.max_payload = MIB,
     .bus.backlog_limit = 32 * MIB)
{
	static const size_t sizes[] = {3000, 20000, LARGEST_BATCH, 100};
	struct nudge_member *me = join(), *stalled = listening(join(), "a");
	uint64_t sent = 0;

	batch = new_batch(0);
	for (size_t i = 0; i < COUNT(sizes); i++)
		while (info(nudge_self(stalled)).backlog < (i + 1) * 6 * MIB)
			for (size_t n = sizes[i] == LARGEST_BATCH ? 1 : MIB / sizes[i]; n--;)
				EXPECT(offer(me, "a", sizes[i], &sent));
	carry_queues(1);
	expect_up_to(stalled, &(uint64_t){0}, sent);
}

/* == Random options and stalls == */

#define CHANNELS 12

struct subscriber {
	struct nudge_member *member;
	unsigned channels; /* a bit for each */
	bool is_stalled;
	uint64_t heard[CHANNELS];
};

static struct {
	uint64_t random, sent[CHANNELS];
	struct subscriber subscribers[24];
	size_t count;
	unsigned refusals, passes_beside_refusals;
} trial;

static uint32_t pick(uint32_t bound)
{
	return random_below(&trial.random, bound);
}

static void read_everything(struct subscriber *subscriber)
{
	struct nudge_message message;

	while (nudge_receive(subscriber->member, &message) > 0) {
		uint64_t *heard = &subscriber->heard[strtoul(message.channel, NULL, 10)];

		EXPECT(!(message.flags & NUDGE_GAP) && message.tag == *heard);
		EXPECT(!message.size || is_number(&message, *heard));
		++*heard;
	}
	for (size_t i = 0; i < CHANNELS; i++)
		EXPECT_EQ(subscriber->heard[i], subscriber->channels >> i & 1 ? trial.sent[i] : 0);
}

/* A refusal must name a stalled subscriber of that very channel, which is owed about its limit. */
static void expect_just_refusal(nudge_id held_by, size_t channel)
{
	struct nudge_bus_options options = limits();
	struct subscriber *culprit = trial.subscribers;

	while (nudge_self(culprit->member) != held_by)
		EXPECT(++culprit < trial.subscribers + trial.count);
	EXPECT(culprit->is_stalled && culprit->channels >> channel & 1);
	EXPECT_THAT(info(held_by).backlog, <=,
	            options.backlog_limit + options.backlog_limit / 32 + options.max_batch + 24);
	if (stats().backlog_used < options.backlog_size / 4)
		EXPECT_THAT(info(held_by).backlog, >=, options.backlog_limit);
}

static void take_random_step(struct nudge_member *me)
{
	struct subscriber *someone = &trial.subscribers[pick(trial.count)];
	size_t channel = pick(CHANNELS), largest = limits().max_payload;
	size_t size = pick(50) ? pick(1 + (pick(4) ? 200 : largest)) : LARGEST_BATCH;

	if (!pick(100))
		someone->is_stalled = !someone->is_stalled;
	for (size_t i = 0; i < trial.count; i++)
		if (!trial.subscribers[i].is_stalled)
			read_everything(&trial.subscribers[i]);
	if (offer(me, channel_of(channel), size, &trial.sent[channel])) {
		trial.passes_beside_refusals += trial.refusals > 0;
	} else {
		expect_just_refusal(nudge_held_by(me), channel);
		trial.refusals++;
	}
}

static void begin_trial(uint64_t seed)
{
	memset(&trial, 0, sizeof trial);
	trial.random = seed;
	trial.count = 2 + pick(COUNT(trial.subscribers) - 1);

	struct nudge_bus_options options = {.flags = NUDGE_BUS_NO_EVENTFDS};

	options.members = trial.count + 1 + pick(100);
	options.max_payload = 200 + pick(40 * KIB);
	options.max_batch = 48 * KIB + pick(200 * KIB);
	options.queue_size = 32 * KIB << pick(5);
	options.backlog_limit = 1 + pick(8 * KIB << pick(7));
	replace_bus(NULL);
	OK(make_bus(&options));
	batch = new_batch(0);
	for (size_t i = 0; i < trial.count; i++) {
		struct subscriber *subscriber = &trial.subscribers[i];

		subscriber->member = join();
		subscriber->is_stalled = pick(2);
		for (uint32_t n = 1 + pick(3); n--;) {
			size_t channel = pick(CHANNELS);

			subscriber->channels |= 1u << channel;
			listening(subscriber->member, channel_of(channel));
		}
	}
}

TEST(with_any_options_only_a_stalled_subscriber_refuses_and_nothing_is_lost)
{
	unsigned refusals = 0, passes = 0;

	for (uint64_t seed = 1; seed <= 40; seed++) {
		printf("# seed %ju\n", (uintmax_t)seed);
		begin_trial(seed);

		struct nudge_member *me = join();

		for (int step = 0; step < 1500; step++)
			take_random_step(me);
		for (size_t i = 0; i < trial.count; i++)
			read_everything(&trial.subscribers[i]);
		EXPECT_EQ(stats().backlog_used, 0);
		refusals += trial.refusals;
		passes += trial.passes_beside_refusals;
	}
	EXPECT(refusals > 1000 && passes > 1000); /* or the seeds would prove little */
}
