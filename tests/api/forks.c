/* forks.c: a child cannot use its parent's members, does them no harm, and can join by itself. */
#include "support/api.h"
#include "support/api/every_call.h"

#ifdef __linux__
#include <sys/syscall.h>
#endif

static struct nudge_member *member;

/* The rest of a batch is in private memory, where the quickest path of a receive finds it. */
TEST(a_childs_first_call_on_an_inherited_member_is_refused, EACH(every_call))
{
	struct peer child;

	member = equipped(join());
	read_half_a_batch();
	if (spawn(&child)) {
		expect_call_refused(&every_call[row], -ECHILD);
		finish();
	}
	await_exit(&child);
	EXPECT_MESSAGE(member, "a", "second");
	EXPECT_NO_MESSAGE(member);
}

#ifdef __linux__
/* As _Fork() does, and the runtimes of containers: no handler of pthread_atfork() runs. */
static pid_t clone_directly(void)
{
	return (pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
}
#endif

static const struct {
	const char *name;
	pid_t (*fork)(void);
} forks[] = {
	{"fork", fork},
#ifdef __linux__
	{"clone", clone_directly},
#endif
};

TEST(a_child_takes_nothing_from_its_parent_whatever_it_calls, .on = ANY_LATCH, .with = EVERY_BUS,
     EACH(forks))
{
	struct nudge_member *other = listening(join(), "c");
	uint64_t barrier;

	member = equipped(join_latched());
	OK(say(other, "a", "for the parent") | nudge_barrier_start(other, CANCEL, &barrier));
	with_prepared(member, "c");

	struct peer child = {.pid = forks[row].fork()};

	if (child.pid == 0) {
		expect_every_call_refused(-ECHILD);
		leave(member);
		finish();
	}
	await_exit(&child);
	EXPECT_EQ(nudge_barrier_test(other, barrier, NULL, 0), 1);
	EXPECT_EQ(await_reasons(member), CANCEL | NUDGE_BARRIER | NUDGE_CHANNEL);
	EXPECT_MESSAGE(member, "a", "for the parent");
	EXPECT_NO_MESSAGE(other);
	OK(nudge_commit(member));
	EXPECT_MESSAGE(other, "c", "prepared");
}

TEST(a_child_that_joins_afresh_lives_and_dies_by_itself, .with = EVERY_BUS, EACH(forks))
{
	struct nudge_member *me = join();
	struct peer child = {.pid = forks[row].fork()};

	if (child.pid == 0) {
		join();
		leave(me);
		reach(1);
		idle_until_killed();
	}
	await_step(1);
	OK(nudge_reap(bus, 0));
	EXPECT_EQ(nudge_members(bus, NULL, 0), 2);
	kill_peer(&child);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT(info(nudge_self(me)).alive);
}

TEST(a_daemon_does_not_act_as_the_next_owner_of_its_parents_slot, .on = ANY_LATCH,
     .with = EVERY_BUS, .bus.members = 2)
{
	struct peer parent, daemon;

	if (spawn(&parent)) {
		member = equipped(join_latched());
		ready(member);
		if (!spawn(&daemon))
			finish();
		ready(NULL);
		await_step(1);
		expect_every_call_refused(-ECHILD);
		leave(member);
		OK(say(join(), "a", "from the daemon"));
		reach(2);
		finish();
	}
	await_exit(&parent);
	EXPECT_EQ(nudge_reap(bus, 0), 1);

	struct nudge_member *heir = listening(join(), "a");

	OK(say(heir, "a", "for the heir") | nudge_send(bus, nudge_self(heir), RELOAD));
	reach(1);
	await_step(2);
	EXPECT_EQ(nudge_take(heir), RELOAD | NUDGE_CHANNEL);
	EXPECT_MESSAGE(heir, "a", "for the heir");
	EXPECT_MESSAGE(heir, "a", "from the daemon");
	EXPECT_NO_MESSAGE(heir);
}

TEST(a_daemon_that_joins_afresh_is_alive_though_its_parent_is_dead, .with = EVERY_BUS)
{
	struct peer parent, daemon;
	nudge_id found;

	if (spawn(&parent)) {
		ready(join());
		if (!spawn(&daemon))
			finish();
		ready(join_as(MEMBER_OPTIONS(.name = "daemon")));
		idle_until_killed();
	}
	await_exit(&parent);
	nudge_reap(bus, 0);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
	OK(nudge_find(bus, "daemon", &found));
}

static bool tidies_up_in_child;

static void tidy_up(void)
{
	if (tidies_up_in_child)
		fixture_close();
}

/* Before any bus exists, so that it runs before the library's own hook in a child. */
__attribute__((constructor)) static void install_hosts_fork_hook(void)
{
	pthread_atfork(NULL, NULL, tidy_up);
}

TEST(a_hosts_fork_hook_may_free_what_the_child_inherits, .on = ANY_LATCH, .with = EVERY_BUS)
{
	nudge_id parent = nudge_self(join_latched());
	struct peer child;

	tidies_up_in_child = true;
	if (spawn(&child)) {
		EXPECT(!bus);
		finish();
	}
	await_exit(&child);
	EXPECT(info(parent).alive);
}

/* Another process in the session may send the latch's signal to the whole group. */
TEST(a_stray_signal_does_not_make_a_child_run_its_parents_handlers, EACH(forks))
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	sigset_t urgent;

	OK(nudge_on(me, RELOAD, never_called, NULL));
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	OK(sigprocmask(SIG_BLOCK, &urgent, NULL));
	OK(nudge_send(bus, nudge_self(me), RELOAD));

	struct peer child = {.pid = forks[row].fork()};

	if (child.pid == 0) {
		OK(sigprocmask(SIG_UNBLOCK, &urgent, NULL) | kill(getpid(), SIGURG));
		finish();
	}
	await_exit(&child);
	EXPECT_EQ(nudge_take(me), RELOAD);
}

TEST(a_child_joins_afresh_and_is_woken, .on = ANY_LATCH)
{
	struct nudge_member *parent = join_latched(), *me;
	struct peer child;

	if (ON_LIBKQUEUE && latch->kind == NUDGE_LATCH_KQUEUE)
		skip("on libkqueue a child cannot hear a signal that its parent had registered");
	if (spawn(&child)) {
		me = join_latched();
		ready(me);
		EXPECT_EQ(await_reasons(me), RELOAD);
		leave(parent);
		reach(1);
		EXPECT_EQ(await_reasons(me), QUIT);
		finish();
	}
	await_asleep(&child);
	OK(nudge_send(bus, child.id, RELOAD));
	await_step(1);
	await_asleep(&child);
	OK(nudge_send(bus, child.id, QUIT));
	await_exit(&child);
	EXPECT_EQ(nudge_pending(parent), 0);
}

TEST(a_child_that_frees_what_it_inherited_leaves_its_parent_untouched, .on = ANY_LATCH)
{
	struct peer parent;

	if (spawn(&parent)) {
		struct nudge_member *me = listening(join_latched(), "a");
		struct nudge_waitset *set = has_waitset() ? new_waitset(me) : NULL;
		struct nudge_batch *batch = new_batch(0);
		struct nudge_event event;
		uint64_t reasons;
		struct peer child;

		OK(add_text(batch, "a", "prepared") | nudge_prepare(me, batch, 0));
		if (spawn(&child)) {
			fixture_close();
			finish();
		}
		await_exit(&child);
		OK(nudge_commit(me));
		EXPECT_MESSAGE(me, "a", "prepared");
		EXPECT_NO_MESSAGE(me);
		ready(me);
		OK(set ? nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1)
		       : nudge_wait(me, NUDGE_FOREVER, &reasons));
		EXPECT_EQ(reasons, RELOAD);
		finish();
	}
	await_asleep(&parent);
	OK(nudge_reap(bus, 0));
	OK(nudge_send(bus, parent.id, RELOAD));
	await_exit(&parent);
}

TEST(a_child_cannot_eat_its_parents_wake_up, .on = WITH_FD)
{
	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);
	struct peer child;

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	if (spawn(&child)) {
		leave(me);
		me = join_latched();
		EXPECT(!readable(pollable_fd(me)));
		EXPECT_EQ(nudge_take(me), 0);
		leave(me);
		finish();
	}
	await_exit(&child);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), RELOAD);
}
