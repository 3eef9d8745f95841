/* reminders.c: a host that waits for room or a barrier is told to try again, in case of a death. */
#include "support/api.h"
#ifdef __linux__
#include "support/trace.h"
#endif

#define INTERVAL (100 * MS) /* as the header states */

/* == What a host may wait for. Each try returns whether it must go on waiting. == */

static uint64_t barrier;

static bool try_publish(struct nudge_member *me)
{
	int result;

	while ((result = say(me, "a", "text")) == 0 && nudge_members(bus, NULL, 0) > 1)
		continue;
	EXPECT(result == 0 || result == -EAGAIN);
	return result;
}

static bool try_prepare(struct nudge_member *me)
{
	struct nudge_batch *batch = new_batch(0);
	int result;

	OK(add_text(batch, "a", "text"));
	while ((result = nudge_prepare(me, batch, 0)) == 0 && nudge_members(bus, NULL, 0) > 1)
		OK(nudge_commit(me));
	EXPECT(result == 0 || result == -EAGAIN);
	return result;
}

static bool try_barrier(struct nudge_member *me)
{
	if (!barrier)
		OK(nudge_barrier_start(me, 0, &barrier));

	int late = nudge_barrier_test(me, barrier, NULL, 0);

	EXPECT_THAT(late, >=, 0);
	return late;
}

static const struct {
	const char *name;
	bool (*try)(struct nudge_member *me);
	uint64_t reason;
} aims[] = {
	{"publish", try_publish, NUDGE_ROOM},
	{"prepare", try_prepare, NUDGE_ROOM},
	{"barrier", try_barrier, NUDGE_ACKED},
};

#define AIM (aims[row])

/* Leaves @me waiting, with nothing pending but what its reminder may have raised already. */
static void get_held_up(struct nudge_member *me)
{
	EXPECT(AIM.try(me));
	nudge_take(me);
	EXPECT(AIM.try(me));
}

/* == Being told == */

TEST(every_way_of_waiting_is_told_until_the_member_in_the_way_dies, .on = ANY_LATCH,
     .with = EVERY_WAY, EACH(aims), SMALL_BUS)
{
	struct peer stalled = idle_peer("a");
	struct nudge_member *me = join_waiter();

	remind_after(me, MS);
	get_held_up(me);
	for (int round = 0; round < 3; round++) {
		uint64_t reasons;

		if (round == 2)
			kill_peer(&stalled);
		OK(wait_way->wait(me, &reasons));
		EXPECT_EQ(reasons, AIM.reason);
		EXPECT_EQ(AIM.try(me), round < 2);
	}
}

/* Time is the subject. No lateness of the test itself can make either expectation false. */
TEST(the_reminder_comes_after_the_stated_time, EACH(aims), SMALL_BUS)
{
	struct nudge_member *me;

	idle_peer("a");
	OK(nudge_join(bus, NULL, &me));

	int64_t start = now();

	get_held_up(me);
	EXPECT(!nudge_pending(me) || now() - start >= INTERVAL - US);
	let_time_pass(INTERVAL);
	EXPECT_EQ(nudge_pending(me), AIM.reason);
	EXPECT_EQ(nudge_take(me), AIM.reason);
	EXPECT_EQ(nudge_pending(me), 0);
	nudge_leave(me);
}

TEST(trying_again_keeps_the_time_that_was_noted, EACH(aims), SMALL_BUS)
{
	struct nudge_member *me = join();

	idle_peer("a");
	get_held_up(me);
	remind_after(me, US); /* which would be at once, but a time is noted already */
	EXPECT(AIM.try(me));
	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
}

TEST(an_fd_that_is_asked_for_afterwards_tells_too, .on = WITH_FD, EACH(aims), SMALL_BUS)
{
	struct peer stalled = idle_peer("a");
	struct nudge_member *me = join_latched();

	remind_after(me, 10 * MS);
	get_held_up(me);

	int fd = pollable_fd(me);

	kill_peer(&stalled);
	await_readable(fd);
	EXPECT_EQ(nudge_take(me), AIM.reason);
	EXPECT(!readable(fd));
	EXPECT(!AIM.try(me));
}

TEST(a_wait_of_no_length_finds_a_reminder_that_is_due, .on = WITH_SET, EACH(aims), SMALL_BUS)
{
	idle_peer("a");

	struct nudge_member *me = join_latched();
	struct nudge_waitset *set = new_waitset(me);
	struct nudge_event event;
	uint64_t reasons;

	remind_after(me, US);
	get_held_up(me);
	POLL_UNTIL(nudge_pending(me));
	OK(nudge_wait(me, 0, &reasons));
	EXPECT_EQ(reasons, AIM.reason);
	EXPECT(AIM.try(me));
	POLL_UNTIL(nudge_pending(me));
	OK(nudge_waitset_wait(set, 0, &reasons, &event, 1));
	EXPECT_EQ(reasons, AIM.reason);
}

TEST(a_blocking_call_leaves_the_hosts_reminder_to_the_host, .on = WITH_FD, SMALL_BUS)
{
	idle_peer("a");

	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);

	remind_after(me, MS);
	EXPECT(try_publish(me));
	put_off_reminders(me);
	OK(nudge_barrier_start(me, 0, &barrier));
	EXPECT_EQ(nudge_barrier_wait(me, barrier, 5 * MS, NULL, 0), 1);
	await_readable(fd);
	EXPECT(nudge_take(me) & NUDGE_ROOM);
}

TEST(taking_one_reason_keeps_the_reminder_for_the_other, .on = WITH_FD, SMALL_BUS)
{
	struct peer late = idle_peer(NULL);
	struct nudge_member *me = join_latched(), *slow = listening(join(), "a");
	int fd = pollable_fd(me);

	remind_after(me, 20 * MS);
	EXPECT(try_barrier(me) && try_publish(me));
	discard_messages(slow);
	kill_peer(&late);

	uint64_t reasons = nudge_take(me);

	EXPECT(reasons & NUDGE_ROOM);
	for (; !(reasons & NUDGE_ACKED); reasons = nudge_take(me))
		await_readable(fd);
}

TEST(a_reminder_ends_a_turn_that_a_stream_would_keep_going, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "b");
	struct nudge_member *publisher = join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER));
	struct nudge_message message;

	idle_peer(NULL);
	OK(say(publisher, "b", "text"));
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	remind_after(me, MS);
	EXPECT(try_barrier(me));
	do
		OK(say(publisher, "b", "text"));
	while (nudge_receive(me, &message) > 0);
	EXPECT_EQ(nudge_take(me), NUDGE_ACKED | NUDGE_CHANNEL);
}

/* == Silence == */

/* How many of this process's timerfds are running. */
static int running_timers(void)
{
	int count = 0;

	if (access("/proc/self/fdinfo", F_OK) != 0)
		skip("only Linux shows a process's timers");
	for (int fd = 0; fd < 1024; fd++) {
		char path[64], line[128];

		snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);

		FILE *info = fopen(path, "r");

		while (info && fgets(line, sizeof line, info))
			count += !strncmp(line, "it_value:", 9) && !strstr(line, "(0, 0)");
		if (info)
			OK(fclose(info));
	}
	return count;
}

TEST(the_timer_runs_only_while_the_host_waits, .on = WITH_FD, EACH(aims), SMALL_BUS)
{
	struct nudge_member *me = join_latched(), *slow = listening(join(), "a");
	int fd = pollable_fd(me);

	EXPECT_EQ(running_timers(), 0);
	get_held_up(me);
	EXPECT_EQ(running_timers(), 1);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(nudge_take(me), RELOAD);
	EXPECT_EQ(running_timers(), 1);
	leave(slow);
	EXPECT_EQ(nudge_take(me), AIM.reason);
	EXPECT(!AIM.try(me));
	EXPECT_EQ(running_timers(), 0);
	EXPECT(!readable(fd));
}

TEST(a_host_that_gives_up_is_reminded_once, .on = WITH_FD, EACH(aims), SMALL_BUS)
{
	idle_peer("a");

	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);

	remind_after(me, MS);
	get_held_up(me);
	await_readable(fd);
	EXPECT_EQ(nudge_take(me), AIM.reason);
	EXPECT(!readable(fd));
	EXPECT_EQ(nudge_wait(me, 3 * MS, NULL), -ETIMEDOUT);
	EXPECT_EQ(running_timers(), 0);
}

/* On Linux the child shares the timer. */
TEST(a_child_does_not_stop_its_parents_timer, .on = WITH_FD, SMALL_BUS)
{
	struct peer child;

	idle_peer("a");

	struct nudge_member *me = join_latched();

	pollable_fd(me);
	EXPECT(try_publish(me));
	nudge_take(me);
	EXPECT(try_publish(me));
	if (spawn(&child)) {
		nudge_take(me);
		EXPECT_EQ(nudge_wait(me, 0, NULL), -ECHILD);
		leave(me);
		finish();
	}
	await_exit(&child);
	EXPECT_EQ(running_timers(), 1);
}

#ifdef __linux__
/* == A signal handler that takes == */

static struct nudge_member *interrupted;
static _Atomic uint64_t taken_in_handler;

static void take_in_handler(int signo)
{
	(void)signo;
	taken_in_handler |= nudge_take(interrupted);
}

/* Each reminder is due at once, so the handler ends whichever it finds. */
static _Noreturn void be_interrupted(atomic_bool *done)
{
	interrupted = join();
	remind_after(interrupted, 1);
	handle_signal_and_restart(SIGUSR1, take_in_handler);
	EXPECT(try_barrier(interrupted));
	ready_to_be_traced(interrupted);

	int fd = pollable_fd(interrupted);

	nudge_take(interrupted);
	EXPECT(!readable(fd));
	EXPECT(try_barrier(interrupted));
	nudge_take(interrupted);
	EXPECT(try_barrier(interrupted));
	*done = true;
	getppid(); /* the last system call that is traced */
	if (!(taken_in_handler & NUDGE_ACKED))
		await_readable(fd);
	POLL_UNTIL(running_timers() == 0);
	nudge_take(interrupted);
	EXPECT(!readable(fd));
	leave(interrupted);
	finish();
}

TEST(a_take_at_any_system_call_leaves_no_timer_behind)
{
	atomic_bool *done = shared_memory(sizeof *done);
	int point = 0;

	if (ON_LIBKQUEUE)
		skip("libkqueue is not async-signal-safe");
	need_tracing();
	idle_peer(NULL);
	for (; !*done; point++) {
		struct peer host;

		if (spawn(&host))
			be_interrupted(done);
		trace_child(host.pid);
		for (int i = 0; i < point && !*done; i++)
			trace_to_kernel_boundary(host.pid);

		bool was_last = *done;

		signal_child(host.pid, SIGUSR1);
		trace_release(host.pid);
		await_exit(&host);
		*done = was_last;
	}
	EXPECT_THAT(point, >, 20);
}
#endif
