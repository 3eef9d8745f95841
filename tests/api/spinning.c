/* spinning.c: an event loop under a stream costs its publisher nothing, and is still fair. */
#include "support/spinning.h"
#include "support/api.h"
#include "support/api/loops.h"

#define MANY 300         /* messages: more than a member has before its first spin */
#define MAX_TURNS 100000 /* of one spin: each takes over a nanosecond */

/* Over libkqueue, the kqueue latch's fd cannot be polled. */
#define POLLABLE .bus.flags = ON_LIBKQUEUE ? NUDGE_BUS_PIPES : 0

static struct nudge_member *me, *publisher;

static void join_loop(uint32_t flags)
{
	me = listening(join_as(MEMBER_OPTIONS(.flags = flags)), "a");
	publisher = join();
	/* Not pollable_fd(), which puts spinning off. */
	loop_watch(nudge_fd(me));
}

static void pass_messages(int count)
{
	for (int i = 0; i < count; i++)
		OK(say(publisher, "a", "text"));
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT_EQ(discard_messages(me), count);
}

static void take(void)
{
	EXPECT_EQ(nudge_take(me), 0);
}

static void dispatch(void)
{
	EXPECT_EQ(nudge_dispatch(me), 0);
}

static void receive(void)
{
	EXPECT_NO_MESSAGE(me);
}

static void wait_for_no_time(void)
{
	EXPECT_EQ(nudge_wait(me, 0, NULL), -ETIMEDOUT);
}

/* Has the host @answer its loop until that leaves it alone. */
static void run_until_quiet(void (*answer)(void))
{
	for (int turns = 0; loop_calls(); turns++) {
		EXPECT_THAT(turns, <, MAX_TURNS);
		answer();
	}
}

/* The fd is polled afresh, since a loop may still report an edge whose cause has gone. */
static bool is_spinning(void)
{
	return !nudge_pending(me) && readable(nudge_fd(me));
}

static void start_spinning(void)
{
	pass_messages(MANY);
	EXPECT(!is_spinning());
	pass_messages(1);
	EXPECT(is_spinning());
}

TEST(a_host_that_spins_costs_its_publisher_no_wake_up, EACH(loops), POLLABLE)
{
	join_loop(0);
	start_spinning();

	uint64_t calls = stats().wake_calls;

	for (int round = 0; round < 20; round++)
		pass_messages(2);
	EXPECT_EQ(stats().wake_calls, calls);
}

TEST(a_spin_ends_whichever_call_the_host_makes_and_the_next_message_wakes_it, EACH(loops), POLLABLE)
{
	static void (*const answers[])(void) = {take, dispatch, receive, wait_for_no_time};

	join_loop(0);
	for (size_t i = 0; i < COUNT(answers); i++) {
		spin_at_once(me);
		pass_messages(1);
		EXPECT(is_spinning());
		run_until_quiet(answers[i]);
		EXPECT(!is_spinning());
	}
	pass_messages(1);
}

TEST(a_host_whose_messages_come_seldom_hardly_ever_spins, POLLABLE)
{
	int spins = 0;

	join_loop(0);
	for (int round = 0; round < 3000; round++) {
		pass_messages(1);
		spins += is_spinning();
		run_until_quiet(take);
	}
	EXPECT_THAT(spins, >, 0);
	EXPECT_THAT(spins, <=, 10);
}

TEST(a_host_that_asks_for_no_spin_has_none, POLLABLE)
{
	join_loop(NUDGE_MEMBER_NO_SPIN);
	for (int round = 0; round < 3; round++) {
		pass_messages(MANY);
		EXPECT(!is_spinning());
	}
}

TEST(a_host_that_spins_gets_all_of_another_processes_stream, .on = WITH_FD, EACH(loops))
{
	const uint64_t total = 20000;
	struct nudge_message message;
	struct peer sender;

	me = listening(join_latched(), "a");
	loop_watch(pollable_fd(me));
	spin_at_once(me);
	if (spawn(&sender)) {
		publisher = join();
		ready(publisher);
		for (uint64_t number = 0; number < total; number++)
			OK(publish_number(publisher, "a", number, NUDGE_FOREVER));
		finish();
	}
	for (uint64_t next = 0; next < total;) {
		await_loop();
		nudge_take(me);
		while (nudge_receive(me, &message) > 0)
			EXPECT(is_number(&message, next++));
	}
	await_exit(&sender);
	run_until_quiet(take);
}

/* Reads one turn, while two messages come for each one read. Returns how many that was. */
static int read_under_flood(void)
{
	struct nudge_message message;
	int count = 0;

	while (nudge_receive(me, &message) > 0) {
		EXPECT_THAT(++count, <, 10 * MANY);
		OK(say(publisher, "a", "text") | say(publisher, "a", "text"));
	}
	return count;
}

TEST(a_faster_publisher_does_not_keep_a_host_from_its_own_fds, EACH(loops), POLLABLE)
{
	join_loop(0);
	for (int i = 0; i < MANY; i++)
		OK(say(publisher, "a", "text"));
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT_THAT(read_under_flood(), >=, MANY);
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
}

TEST(nor_does_one_that_begins_just_after_an_empty_take, POLLABLE)
{
	join_loop(0);
	take();
	OK(say(publisher, "a", "text"));
	EXPECT_THAT(read_under_flood(), >=, 1);
	EXPECT(loop_calls());
}

TEST(nor_does_it_keep_a_host_from_its_wait_set)
{
	struct nudge_event event;
	uint64_t reasons;

	me = listening(join(), "a");
	publisher = join();

	struct nudge_waitset *set = new_waitset(me);

	for (int i = 0; i < MANY; i++)
		OK(say(publisher, "a", "text"));
	OK(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1));
	EXPECT_THAT(read_under_flood(), >=, MANY);
	OK(nudge_waitset_wait(set, 0, &reasons, &event, 1));
	EXPECT_EQ(reasons, NUDGE_CHANNEL);
}

#ifdef __linux__
#include <sys/syscall.h>

#define SLICE (20 * MS)

static bool core_is_busy;
static int slices_lost;

/* The library's yields come here, so that a test can make them take as long as on a busy core. */
int sched_yield(void)
{
	if (!core_is_busy)
		return (int)syscall(SYS_sched_yield);
	slices_lost++;
	return nanosleep(&(struct timespec){.tv_nsec = SLICE}, NULL);
}

TEST(a_member_with_few_messages_stops_yielding_on_a_busy_core)
{
	int64_t start = now();

	me = listening(join(), "a");
	publisher = join();
	core_is_busy = true;
	for (int round = 0; round < 20 || !slices_lost; round++) {
		OK(say(publisher, "a", "text") | say(publisher, "a", "text"));
		EXPECT_EQ(discard_messages(me), 2);
		spin_at_once(me);
		EXPECT_EQ(nudge_wait(me, 2 * SLICE * !slices_lost + MS, NULL), -ETIMEDOUT);
	}
	EXPECT_THAT(slices_lost, <=, 1 + (now() - start) / (10 * SLICE));
}
#endif
