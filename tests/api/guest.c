/* guest.c: the library leaves its host's signals and fds as it found them. */
#include "support/api.h"

#define SIGNALS 32

struct signal_state {
	bool blocked[SIGNALS];
	void (*handlers[SIGNALS])(int);
};

static struct signal_state signal_state(void)
{
	struct signal_state state = {0};
	sigset_t mask;

	OK(sigprocmask(SIG_BLOCK, NULL, &mask));
	for (int signal = 1; signal < SIGNALS; signal++) {
		struct sigaction action = {0};

		sigaction(signal, NULL, &action);
		state.handlers[signal] = action.sa_handler;
		state.blocked[signal] = sigismember(&mask, signal);
	}
	return state;
}

static void expect_signals_as(const struct signal_state *before, int except)
{
	struct signal_state after = signal_state();

	for (int signal = 1; signal < SIGNALS; signal++)
		if (signal != except && (after.blocked[signal] != before->blocked[signal] ||
		                         after.handlers[signal] != before->handlers[signal]))
			FAIL("the mask or the handler of signal %d changed", signal);
}

static void ignore_reason(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
}

/* Join, and use all that might open an fd or touch a signal. */
static struct nudge_member *use_everything(void)
{
	struct peer other;

	if (spawn(&other)) {
		struct nudge_member *me = listening(join_latched(), "a");

		ready(me);
		await_message(me);
		idle_until_killed();
	}

	struct nudge_member *me = join_latched();

	await_asleep(&other);
	OK(say(me, "a", "text"));
	OK(nudge_on(me, RELOAD, ignore_reason, NULL) | nudge_off(me, RELOAD));
	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
	if (has_waitset()) {
		struct nudge_waitset *set = new_waitset(me);
		struct nudge_event event;

		OK(nudge_waitset_watch(set, other.id, NULL));
		EXPECT_EQ(nudge_waitset_wait(set, MS, NULL, &event, 1), -ETIMEDOUT);
	}
	nudge_fd(me);
	return me;
}

TEST(no_signal_is_touched_but_the_one_asked_for, .on = ANY_LATCH)
{
	struct signal_state before = signal_state();
	struct nudge_member *me = use_everything();

	expect_signals_as(&before, latch->signal);
	leave(me);
	/* A handler stays, for a sender that is late. */
	expect_signals_as(&before, latch->kind == NUDGE_LATCH_SIGNALFD ? 0 : latch->signal);
}

TEST(a_wake_up_in_flight_does_not_kill_a_member_that_leaves, .on = WITH_SIGNAL)
{
	if (latch->kind == NUDGE_LATCH_HOST_SIGNAL)
		handle_signal(SIGUSR2, ignore_signal);

	struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = latch->kind, .signal = SIGUSR2));

	nudge_fd(me);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	leave(me);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

static void expect_fds(int count)
{
	/* libkqueue keeps two of its own, and a thread closes its others a little later. */
	if (ON_LIBKQUEUE)
		POLL_UNTIL(count_fds() <= count + 2);
	EXPECT_THAT(count_fds(), <=, count + (ON_LIBKQUEUE ? 2 : 0));
}

TEST(every_fd_is_closed_on_exec, .on = ANY_LATCH)
{
	bool was_open[256];

	replace_bus(NULL);
	for (size_t fd = 0; fd < COUNT(was_open); fd++)
		was_open[fd] = fcntl(fd, F_GETFD) >= 0;
	OK(make_bus(NULL));
	use_everything();
	for (size_t fd = 0; fd < COUNT(was_open); fd++)
		if (!was_open[fd] && fcntl(fd, F_GETFD) == 0)
			FAIL("fd %zu would leak into a spawned program", fd);
}

TEST(closing_the_bus_closes_every_fd, .on = ANY_LATCH)
{
	replace_bus(NULL);

	int before = count_fds();

	OK(make_bus(NULL));
	use_everything();
	replace_bus(NULL);
	expect_fds(before);
}

static int get_as_far_as_a_wait_set(struct nudge_member **me, struct nudge_waitset **set)
{
	int result = make_bus(NULL);

	if (!result)
		result = nudge_join(bus, MEMBER_OPTIONS(.latch = latch->kind), me);
	return result ? result : nudge_waitset_create(*me, set);
}

TEST(running_out_of_fds_at_any_step_is_an_error_that_leaks_nothing, .on = WITH_FD)
{
	int result = -EMFILE, before;

	if (ON_LIBKQUEUE)
		skip("libkqueue itself leaks fds when it runs out of them");
	replace_bus(NULL);
	nudge_bus_remove("bus");
	before = count_fds();
	for (int room = 0; result == -EMFILE; room++) {
		struct nudge_member *me = NULL;
		struct nudge_waitset *set = NULL;

		need_fds(before + room);
		result = get_as_far_as_a_wait_set(&me, &set);
		need_fds(256);
		EXPECT(result == -EMFILE || (result == 0 && room > 0));
		nudge_waitset_destroy(set);
		nudge_leave(me);
		if (bus)
			EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
		else
			EXPECT_EQ(count_files("."), 0);
		replace_bus(NULL);
		nudge_bus_remove("bus");
		expect_fds(before);
	}
}
