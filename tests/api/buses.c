/* buses.c: anonymous buses, and the limits that every bus has. */
#include <sys/mman.h>

#include "support/api.h"

static struct nudge_bus_options limits_for(const struct nudge_bus_options *options)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	struct nudge_bus *made;

	OK(nudge_bus_create(options, &made));
	OK(nudge_bus_limits(made, &limits));
	nudge_bus_close(made);
	return limits;
}

TEST(the_defaults_are_those_of_the_header)
{
	need_fds(1024);

	struct nudge_bus_options limits = limits_for(NULL), zeroed = limits_for(BUS_OPTIONS());

	EXPECT_EQ(limits.members, 256);
	EXPECT_EQ(limits.subscriptions, 10000);
	EXPECT_EQ(limits.max_payload, 64 * KIB);
	EXPECT_EQ(limits.max_batch, MIB);
	EXPECT_EQ(limits.queue_size, 4 * MIB);
	EXPECT_EQ(limits.backlog_limit, MIB);
	EXPECT_EQ(limits.backlog_size / MIB, SIZE_MAX > UINT32_MAX ? 593 : 127);
	OK(memcmp(&limits, &zeroed, sizeof limits));
}

TEST(the_default_bus_touches_at_most_32_mib_until_many_members_stall)
{
	const struct nudge_bus_options *options = BUS_OPTIONS(.flags = NUDGE_BUS_NO_EVENTFDS);
	size_t size;

	OK(nudge_bus_size(options, &size));

	char *memory = shared_memory(size);

	OK(mprotect(memory + 32 * MIB, size - 32 * MIB, PROT_NONE));
	replace_bus(NULL);
	OK(nudge_bus_place(memory, size, options, &bus));

	struct nudge_member *me = join(), *slow = listening(join(), "a");

	for (int stall = 0; stall < 20; stall++) {
		uint64_t accepted = publish_until_refused(me, "a");

		carry_queues(2);
		EXPECT_THAT(stats().backlog_used, >, MIB);
		expect_numbers(slow, 0, accepted);
		EXPECT_NO_MESSAGE(slow);
	}
}

TEST(limits_are_as_they_were_asked_for)
{
	struct nudge_bus_options limits =
		limits_for(BUS_OPTIONS(.members = 3, .subscriptions = 500, .max_payload = 100,
	                               .max_batch = 64 * KIB, .queue_size = 128 * KIB,
	                               .backlog_limit = 64 * KIB, .backlog_size = 2 * MIB));

	EXPECT_EQ(limits.members, 3);
	EXPECT_EQ(limits.subscriptions, 500);
	EXPECT_EQ(limits.max_payload, 100);
	EXPECT_EQ(limits.max_batch, 64 * KIB);
	EXPECT_EQ(limits.queue_size, 128 * KIB);
	EXPECT_EQ(limits.backlog_limit, 64 * KIB);
	EXPECT_EQ(limits.backlog_size, 2 * MIB);
}

TEST(the_limits_in_force_make_the_same_bus_again)
{
	struct nudge_bus_options first =
		limits_for(BUS_OPTIONS(.members = 5, .max_payload = MIB, .queue_size = 40000));
	struct nudge_bus_options second = limits_for(&first);

	OK(memcmp(&first, &second, sizeof first));
}

TEST(each_limit_holds_to_the_last_unit)
{
	static const struct {
		struct nudge_bus_options within, beyond;
	} cases[] = {
		{{.members = 32768}, {.members = 32769}},
		{{.subscriptions = 1 << 20}, {.subscriptions = (1 << 20) + 1}},
		{{.max_payload = MIB}, {.max_payload = MIB + 1}},
		{{.max_batch = 64 * MIB}, {.max_batch = 64 * MIB + 1}},
		{{.queue_size = 128 * MIB}, {.queue_size = 128 * MIB + 1}},
		{{.queue_size = 32 * KIB}, {.queue_size = 32 * KIB - 1}},
		{{.mode = 0777}, {.mode = 01000}},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct nudge_bus_options within = cases[i].within, beyond = cases[i].beyond;
		struct nudge_bus *made;
		size_t size;

		within.size = beyond.size = sizeof within;
		OK(nudge_bus_size(&within, &size));
		EXPECT_EQ(nudge_bus_size(&beyond, &size), -EINVAL);
		EXPECT_EQ(nudge_bus_create(&beyond, &made), -EINVAL);
	}
}

TEST(the_smallest_bus_works, .bus = {.members = 1,
                                     .subscriptions = 1,
                                     .max_payload = 1,
                                     .max_batch = 1,
                                     .queue_size = 32 * KIB,
                                     .backlog_limit = 1})
{
	struct nudge_member *me = listening(join(), "a");

	for (int i = 0; i < 5000; i++) {
		OK(say(me, "a", "x"));
		EXPECT_MESSAGE(me, "a", "x");
	}
	EXPECT_EQ(say(me, "a", "xy"), -EMSGSIZE);
}

TEST(the_batch_limit_is_raised_to_hold_any_one_message, .bus.max_payload = MIB, .bus.max_batch = 1)
{
	char name[NUDGE_MAX_CHANNEL + 1] = {0};
	struct nudge_batch *batch = new_batch(0);
	struct nudge_member *me = listening(join(), memset(name, 'n', NUDGE_MAX_CHANNEL));

	OK(nudge_batch_add(batch, name, pattern(1, MIB), MIB, 1));
	OK(nudge_publish_batch(me, batch, 0));
	expect_numbers(me, 1, 1);
}

TEST(too_low_an_fd_limit_is_an_error_that_leaks_nothing)
{
	struct nudge_bus *made;
	int before = count_fds();

	need_fds(100);
	EXPECT_EQ(nudge_bus_create(BUS_OPTIONS(.flags = NUDGE_BUS_PIPES), &made), -EMFILE);
	if (!USE_KQUEUE)
		EXPECT_EQ(nudge_bus_create(NULL, &made), -EMFILE);
	EXPECT_EQ(count_fds(), before);

	OK(nudge_bus_create(BUS_OPTIONS(.flags = NUDGE_BUS_NO_EVENTFDS), &made));
	nudge_bus_close(made);
}

TEST(a_bus_without_eventfds_still_wakes, .bus.flags = NUDGE_BUS_NO_EVENTFDS)
{
	struct nudge_member *me;
	struct peer receiver;

	EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_EVENTFD), &me), -ENOTSUP);
	EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_FIFO), &me), -ENOTSUP);
	if (spawn(&receiver)) {
		me = join();
		if (!USE_KQUEUE) /* a signalfd is not taken unasked */
			EXPECT_EQ(nudge_fd(me), -ENOTSUP);
		finish_when_woken(me, RELOAD);
	}
	await_asleep(&receiver);
	OK(nudge_send(bus, receiver.id, RELOAD));
	await_exit(&receiver);
}

TEST(two_buses_know_nothing_of_each_other, .on = ANY_LATCH)
{
	struct nudge_member *here = listening(join_latched(), "a"), *there;
	struct nudge_bus *other;

	OK(nudge_bus_create(BUS_OPTIONS(.members = 2), &other));
	OK(nudge_join(other, NULL, &there));
	OK(say(listening(there, "a"), "a", "there"));
	OK(nudge_broadcast(other, RELOAD));
	EXPECT_EQ(nudge_pending(here), 0);
	EXPECT_EQ(nudge_take(there), RELOAD | NUDGE_CHANNEL);
	EXPECT_NO_MESSAGE(here);
	nudge_leave(there);
	nudge_bus_close(other);
	OK(say(here, "a", "here"));
	EXPECT_MESSAGE(here, "a", "here");
}

TEST(a_bus_without_a_path_is_never_stale)
{
	OK(nudge_bus_stale(bus));
}
