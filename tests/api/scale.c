/* scale.c: many members, many subscriptions, many batches. */
#include "support/api.h"

static const char *numbered(const char *stem, int number)
{
	static char name[64];

	snprintf(name, sizeof name, "%s%d", stem, number);
	return name;
}

enum {
	PUBLISHERS = 8,
	SUBSCRIBERS = 8,
	BATCHES = 1000000
};

static size_t messages_in(uint64_t batch)
{
	return 1 + batch % 3;
}

static void publish_share(uint64_t publisher)
{
	struct nudge_member *me = join();
	struct nudge_batch *batch = new_batch(0);

	ready(me);
	for (uint64_t number = publisher; number < BATCHES; number += PUBLISHERS) {
		OK(nudge_batch_rewind(batch, 0));
		for (uint64_t tag = 4 * number; tag < 4 * number + messages_in(number); tag++)
			OK(nudge_batch_add(batch, "a", pattern(tag, 24), 24, tag));
		OK(nudge_publish_batch(me, batch, NUDGE_FOREVER));
	}
}

/* The first subscriber to see a position writes its batch in @order; the rest must agree. */
static void check_all_batches(_Atomic uint32_t *order)
{
	struct nudge_member *me = listening(join(), "a");
	uint64_t received[PUBLISHERS] = {0}, start = stats().position;

	ready(me);
	for (uint64_t place = 0; place < BATCHES; place++) {
		struct nudge_message message = await_message(me);
		uint64_t number = message.tag / 4;
		uint32_t agreed = 0;

		EXPECT_EQ(number / PUBLISHERS, received[number % PUBLISHERS]++);
		if (!atomic_compare_exchange_strong(&order[place], &agreed, number + 1))
			EXPECT_EQ(number + 1, agreed);
		for (size_t i = 0; i < messages_in(number); i++) {
			if (i > 0)
				EXPECT_EQ(nudge_receive(me, &message), 1);
			EXPECT(is_number(&message, 4 * number + i));
			EXPECT_EQ(message.position, start + place);
			EXPECT_EQ(message.flags, i + 1 == messages_in(number) ? NUDGE_LAST : 0);
		}
	}
	EXPECT_NO_MESSAGE(me);
}

TEST(a_million_batches_arrive_whole_once_and_in_one_order, .bus.queue_size = MIB)
{
	_Atomic uint32_t *order = shared_memory(BATCHES * sizeof *order);
	struct peer peers[SUBSCRIBERS + PUBLISHERS];

	EXPECT_THAT(BATCHES / stats().queue_capacity, >, 100);
	for (size_t i = 0; i < COUNT(peers); i++) {
		if (!spawn(&peers[i]))
			continue;
		if (i < SUBSCRIBERS)
			check_all_batches(order);
		else
			publish_share(i - SUBSCRIBERS);
		finish();
	}
	for (size_t i = 0; i < COUNT(peers); i++)
		await_exit(&peers[i]);
}

TEST(a_bus_serves_4096_members)
{
	enum {
		MEMBERS = 4096,
		HOSTS = 8,
		EACH = MEMBERS / HOSTS
	};
	struct nudge_member *members[EACH], *refused;
	struct peer hosts[HOSTS];
	uint64_t barrier;

	need_fds(3 * MEMBERS);
	replace_bus(NULL);
	OK(make_bus(BUS_OPTIONS(.members = MEMBERS)));
	for (int host = 0; host < HOSTS; host++) {
		int count = EACH - (host == 0); /* which leaves one slot for the test itself */

		if (!spawn(&hosts[host]))
			continue;
		for (int i = 0; i < count; i++)
			members[i] = listening(listening(join(), "all"),
			                       numbered("own", host * EACH + i));
		ready(NULL);
		for (int i = 0; i < count; i++) {
			while (!(await_reasons(members[i]) & NUDGE_BARRIER))
				await_step(1);
			EXPECT_MESSAGE(members[i], "all", "text");
			EXPECT_MESSAGE(members[i], numbered("own", host * EACH + i), "text");
			EXPECT_NO_MESSAGE(members[i]);
			OK(nudge_barrier_ack(members[i], nudge_barrier_due(members[i])));
		}
		await_step(2);
		finish();
	}

	struct nudge_member *me = join();

	EXPECT_EQ(nudge_members(bus, NULL, 0), MEMBERS);
	EXPECT_EQ(nudge_join(bus, NULL, &refused), -EUSERS);
	OK(say(me, "all", "text"));
	for (int i = 0; i < MEMBERS; i++)
		OK(say(me, numbered("own", i), "text"));
	OK(nudge_barrier_start(me, 0, &barrier));
	reach(1);
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	reach(2);
	for (int host = 0; host < HOSTS; host++)
		await_exit(&hosts[host]);
	EXPECT_EQ(nudge_reap(bus, 0), MEMBERS - 1);
}

TEST(one_fd_serves_10000_counted_subscriptions)
{
	struct nudge_member *me = join(), *publisher = join();
	int fd = pollable_fd(me);

	for (int i = 0; i < 10000; i++)
		listening(me, numbered("table/", i));
	for (int i = 0; i < 10000; i += 2)
		listening(me, numbered("table/", i));
	for (int i = 0; i < 10000; i++)
		OK(nudge_unsubscribe(me, numbered("table/", i), 0));
	for (int i = 0; i < 10000; i++) {
		OK(say(publisher, numbered("table/", i), "text"));
		if (i % 2 == 0) {
			EXPECT(readable(fd));
			EXPECT_MESSAGE(me, numbered("table/", i), "text");
		}
		nudge_take(me);
		EXPECT_NO_MESSAGE(me);
	}
}

/* How many of 100,000 channels that @me does not hear disturb it nonetheless. */
static int false_positives(struct nudge_member *me, const char *stem)
{
	struct nudge_member *publisher = join();
	int count = 0;

	for (int i = 0; i < 100000; i++) {
		OK(say(publisher, numbered(stem, i), ""));
		count += nudge_pending(me) != 0;
		EXPECT_NO_MESSAGE(me);
	}
	printf("# %d of 100000 other channels like %s1 passed the filter\n", count, stem);
	return count;
}

TEST(the_filter_passes_under_1_percent_at_10000_subscriptions)
{
	struct nudge_member *me = join();

	for (int i = 0; i < 10000; i++)
		listening(me, numbered("channel_", i));
	EXPECT_THAT(false_positives(me, "other_"), <, 1000);
	EXPECT_THAT(false_positives(me, "cache/user/"), <, 1000);
	for (int i = 0; i < 10000; i++)
		OK(nudge_unsubscribe(me, numbered("channel_", i), 0));
	EXPECT_EQ(false_positives(me, "channel_"), 0);
}

TEST(the_filter_grows_with_its_option, .bus.subscriptions = 100000)
{
	struct nudge_member *me = join();

	for (int i = 0; i < 100000; i++)
		listening(me, numbered("channel_", i));
	EXPECT_THAT(false_positives(me, "other_"), <, 1000);
}

TEST(a_message_is_stored_once_however_many_read_it, .bus.members = 101,
     .bus.backlog_limit = 2 * MIB)
{
	struct nudge_member *me = join(), *readers[100];

	for (size_t i = 0; i < COUNT(readers); i++)
		readers[i] = listening(join(), "a");
	/* A copy for each reader would be 100 MiB, in a queue of 4. */
	for (int number = 0; number < 1000; number++)
		OK(nudge_publish_wait(me, "a", pattern(number, KIB), KIB, number, 0));
	EXPECT_EQ(stats().backlog_used, 0);
	EXPECT_EQ(stats().queue_used, 1000);
	for (size_t i = 0; i < COUNT(readers); i++)
		expect_numbers(readers[i], 0, 1000);
}

TEST(a_named_bus_wakes_more_members_than_it_keeps_fifos_open_for)
{
	enum {
		MEMBERS = 400
	};
	struct nudge_member *members[MEMBERS];

	need_fds((ON_LIBKQUEUE ? 8 : 4) * MEMBERS);
	open_bus("bus", BUS_OPTIONS(.members = MEMBERS, .backlog_size = MIB));
	for (int i = 0; i < MEMBERS; i++)
		pollable_fd(members[i] = join());

	int fds = count_fds();

	for (int round = 0; round < 2; round++) {
		OK(nudge_broadcast(bus, RELOAD));
		for (int i = 0; i < MEMBERS; i++) {
			EXPECT(readable(nudge_fd(members[i])));
			EXPECT_EQ(nudge_take(members[i]), RELOAD);
		}
	}
	EXPECT_THAT(count_fds(), <, fds + MEMBERS);
}

/* The last of the largest batches lies at the highest address that the queue can have. */
TEST(a_bus_with_every_size_at_its_limit_carries_its_largest_batches)
{
	uint64_t count = 0;

	replace_bus(NULL);
	if (make_bus(BUS_OPTIONS(.flags = NUDGE_BUS_NO_EVENTFDS, .members = 32768,
	                         .max_payload = MIB, .max_batch = 64 * MIB,
	                         .queue_size = 128 * MIB)) == -ENOMEM)
		skip("not enough memory");

	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);

	while (nudge_batch_add(batch, "a", pattern(count, MIB - 40), MIB - 40, count) == 0)
		count++;
	EXPECT_EQ(count, 64);
	for (int round = 0; round < 4; round++) {
		OK(nudge_publish_batch(me, batch, 0));
		expect_numbers(me, 0, count);
	}
}
