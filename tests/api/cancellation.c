/* cancellation.c: threads that are cancelled in a call, or have a cancellation pending. */
#include "support/api.h"

static struct nudge_member *member;

static nudge_id sleeper_id;

static void join_and_leave(void)
{
	struct nudge_member *me = join();

	EXPECT_THAT(nudge_fd(me), >=, 0);
	OK(nudge_waitset_watch(new_waitset(me), sleeper_id, NULL));
	leave(me);
}

static void open_and_remove(void)
{
	struct nudge_bus *other;

	OK(nudge_bus_open("other", BUS_OPTIONS(.backlog_size = MIB), &other));
	OK(nudge_bus_stale(other));
	nudge_bus_close(other);
	OK(nudge_bus_remove("other"));
}

static void create_and_close(void)
{
	struct nudge_bus *other;

	OK(nudge_bus_create(BUS_OPTIONS(.members = 4), &other));
	nudge_bus_close(other);
}

static void reap_the_dead(void)
{
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT(info(sleeper_id).alive);
}

static void take_and_receive(void)
{
	OK(say(listening(member, "b"), "b", "text"));
	EXPECT_EQ(nudge_take(member), NUDGE_CHANNEL);
	EXPECT_MESSAGE(member, "b", "text");
	EXPECT_NO_MESSAGE(member);
}

static void publish(void)
{
	OK(say(member, "a", "text"));
}

static void commit(void)
{
	OK(nudge_commit(with_prepared(member, "a")));
}

static void send_reason(void)
{
	OK(nudge_send(bus, sleeper_id, RELOAD));
}

static void broadcast(void)
{
	OK(nudge_broadcast(bus, RELOAD));
}

static void start_barrier(void)
{
	OK(nudge_barrier_start(member, RELOAD, &(uint64_t){0}));
}

static const struct {
	const char *name;
	void (*run)(void);
	uint64_t wakes_with;
} acts[] = {
	{"join", join_and_leave, 0},       {"open", open_and_remove, 0},
	{"create", create_and_close, 0},   {"reap", reap_the_dead, 0},
	{"receive", take_and_receive, 0},  {"publish", publish, NUDGE_CHANNEL},
	{"commit", commit, NUDGE_CHANNEL}, {"send", send_reason, RELOAD},
	{"broadcast", broadcast, RELOAD},  {"barrier", start_barrier, RELOAD},
};

static atomic_bool returned;

static void act_while_cancelled(void)
{
	OK(pthread_cancel(pthread_self()));
	acts[row].run();
	returned = true;
	pthread_testcancel();
}

TEST(a_call_that_does_not_sleep_finishes_and_leaves_the_cancellation_pending, .on = WITH_FD,
     EACH(acts))
{
	uint64_t reason = acts[row].wakes_with;
	struct peer sleeper = sleeping_peer("a", reason ? reason : QUIT), dead = idle_peer(NULL);

	sleeper_id = sleeper.id;
	member = join();
	pollable_fd(member);
	kill_peer(&dead);
	EXPECT(result_of(start_thread(act_while_cancelled)) == PTHREAD_CANCELED);
	EXPECT(returned);
	fork_and_join();
	if (!reason)
		OK(nudge_send(bus, sleeper.id, QUIT));
	await_exit(&sleeper);
}

static void act_with_cancellation_disabled(void)
{
	int state;

	OK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state) | pthread_cancel(pthread_self()));
	member = join();
	EXPECT_THAT(nudge_fd(member), >=, 0);
	EXPECT_EQ(nudge_wait(member, MS, NULL), -ETIMEDOUT);
	leave(member);
	pthread_testcancel();
}

TEST(a_host_that_disabled_cancellation_finds_it_still_disabled, .with = EVERY_BUS)
{
	EXPECT(result_of(start_thread(act_with_cancellation_disabled)) == NULL);
}

static struct nudge_waitset *set;

static void sleep_for_reasons(void)
{
	nudge_wait(member, NUDGE_FOREVER, NULL);
}

static void sleep_in_set(void)
{
	static struct nudge_event event;

	nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &event, 1);
}

static void sleep_for_room(void)
{
	publish_number(member, "full", 0, NUDGE_FOREVER);
}

static void sleep_for_barrier(void)
{
	static uint64_t barrier;

	nudge_barrier_start(member, 0, &barrier);
	nudge_barrier_wait(member, barrier, NUDGE_FOREVER, NULL, 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} sleeps[] = {
	{"reasons", sleep_for_reasons},
	{"set", sleep_in_set},
	{"room", sleep_for_room},
	{"barrier", sleep_for_barrier},
};

/* A futex is no cancellation point, so the member asks for an fd. */
TEST(a_thread_is_cancelled_in_its_sleep_and_another_carries_on_with_the_member,
     .on = WITH_FD | WITH_NO_SIGNAL, EACH(sleeps), SMALL_BUS)
{
	struct nudge_member *other = listening(join(), "full");

	member = listening(join_latched(), "a");
	set = new_waitset(member);

	int fd = pollable_fd(member);

	publish_until_refused(other, "full");

	pthread_t thread = start_thread(sleeps[row].run);

	OK(pthread_cancel(thread));
	EXPECT(result_of(thread) == PTHREAD_CANCELED);
	fork_and_join();
	nudge_take(member);
	OK(nudge_unsubscribe(other, "full", 0) | say(other, "a", "text"));
	await_readable(fd);
	EXPECT_MESSAGE(member, "a", "text");
}

static void join_and_sleep(void)
{
	member = join_latched();
	reach(1);
	sleep_for_reasons();
}

TEST(a_thread_is_cancelled_in_nudge_wait, .on = ANY_LATCH)
{
	pthread_t thread = start_thread(join_and_sleep);

	await_step(1);
	await_threads_asleep(getpid());
	OK(pthread_cancel(thread));
	EXPECT(result_of(thread) == PTHREAD_CANCELED);
}
