/* containers.c: members in other pid namespaces, of other users, and on a small tmpfs. */
#include "support/api.h"
#include "support/confine.h"

#include <sys/stat.h>

#define GROUP 60000
#define ALICE 60001
#define BOB 60002

/* In a child: go on as pid 1 of a new namespace. The process left behind ends as that one does. */
static void become_pid_1(void)
{
	need_root();
	if (unshare(CLONE_NEWPID) != 0)
		skip("cannot make namespaces");

	pid_t inner = fork_child();

	if (inner == 0) {
		EXPECT_EQ(getpid(), 1);
		return;
	}
	await_success(inner);
	_exit(EXIT_SUCCESS);
}

static void become_alice(void)
{
	become_user(ALICE, GROUP);
}

static void become_bob(void)
{
	become_user(BOB, GROUP);
}

static struct nudge_member *arrive(const char *name)
{
	umask(077);
	OK(nudge_bus_open(
		"bus",
		BUS_OPTIONS(.members = 4, .mode = 0660, .flags = NUDGE_BUS_GROUP, .group = GROUP),
		&bus));

	struct nudge_member *me = listening(join_as(MEMBER_OPTIONS(.name = name)), name);

	pollable_fd(me);
	return me;
}

static void greet(struct nudge_member *me, const char *name)
{
	nudge_id other;

	OK(nudge_find(bus, name, &other));
	OK(say(me, name, "hello"));
	OK(nudge_send(bus, other, RELOAD));
}

static void await_greeting(struct nudge_member *me, const char *name)
{
	do
		await_readable(nudge_fd(me));
	while (!(nudge_take(me) & RELOAD));
	EXPECT_MESSAGE(me, name, "hello");
	EXPECT_NO_MESSAGE(me);
}

/* They greet each other through their fds. Then one exits without leaving, and the other sees. */
static void converse(void (*become_first)(void), void (*become_second)(void), bool first_dies)
{
	static const char *const names[] = {"first", "second"};
	struct peer peers[2];

	need_root();
	replace_bus(NULL);
	OK(chmod(".", 0777));
	for (int i = 0; i < 2; i++) {
		if (!spawn(&peers[i]))
			continue;
		(i ? become_second : become_first)();

		struct nudge_member *me = arrive(names[i]);
		struct nudge_waitset *set = new_waitset(me);
		struct nudge_event event;
		nudge_id other;

		ready(me);
		if (i == 1)
			greet(me, names[0]);
		await_greeting(me, names[i]);
		if (i == 0)
			greet(me, names[1]);
		if (first_dies == (i == 0)) {
			await_step(1);
			finish();
		}
		OK(nudge_reap(bus, 0));
		OK(nudge_find(bus, names[!i], &other));
		OK(nudge_waitset_watch(set, other, NULL));
		EXPECT_EQ(nudge_waitset_wait(set, MS, NULL, &event, 1), -ETIMEDOUT);
		reach(1);
		EXPECT_EQ(nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &event, 1), 1);
		EXPECT(event.events == NUDGE_GONE && event.member == other);
		EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
		finish();
	}
	await_exit(&peers[0]);
	await_exit(&peers[1]);
	EXPECT_THAT(count_files("bus"), <=, 1 + 2);
}

TEST(two_that_are_each_pid_1_converse_and_the_creator_is_seen_to_die)
{
	converse(become_pid_1, become_pid_1, true);
}

TEST(two_that_are_each_pid_1_converse_and_the_joiner_is_seen_to_die)
{
	converse(become_pid_1, become_pid_1, false);
}

TEST(two_users_of_one_group_converse_and_the_creator_is_seen_to_die)
{
	converse(become_alice, become_bob, true);
}

TEST(two_users_of_one_group_converse_and_the_joiner_is_seen_to_die)
{
	converse(become_alice, become_bob, false);
}

TEST(a_user_takes_over_the_slot_and_fifo_of_another_and_an_outsider_is_refused)
{
	need_root();
	replace_bus(NULL);
	OK(chmod(".", 0777));
	for (uid_t user = ALICE; user <= BOB + 1; user++) {
		struct peer peer;

		if (spawn(&peer)) {
			become_user(user, user <= BOB ? GROUP : user);
			if (user > BOB) {
				EXPECT_EQ(nudge_bus_open("bus", NULL, &bus), -EACCES);
				finish();
			}

			struct nudge_member *me = arrive("visitor");

			greet(me, "visitor");
			await_greeting(me, "visitor");
			leave(me);
			finish();
		}
		await_exit(&peer);
	}
}

TEST(a_group_that_the_creator_is_not_in_is_refused_and_leaves_nothing)
{
	struct peer creator;

	need_root();
	OK(chmod(".", 0777));
	if (spawn(&creator)) {
		become_user(ALICE, ALICE);
		EXPECT_EQ(nudge_bus_open("bus",
		                         BUS_OPTIONS(.flags = NUDGE_BUS_GROUP, .group = GROUP),
		                         &bus),
		          -EPERM);
		finish();
	}
	await_exit(&creator);
	EXPECT_EQ(count_files("."), 0);
}

/* The failed wake-ups leave their reasons set, and do not stop a later one that is allowed. */
static void fail_to_wake(void (*become_sender)(void), int error)
{
	struct peer sleeper, sender;

	need_root();
	if (spawn(&sleeper)) {
		struct nudge_member *me = listening(join_latched(), "a");
		uint64_t expected = RELOAD | CANCEL | QUIT | NUDGE_CHANNEL | NUDGE_BARRIER;

		ready(me);
		EXPECT_EQ(await_reasons(me), expected);
		EXPECT_MESSAGE(me, "a", "published");
		EXPECT_MESSAGE(me, "a", "committed");
		finish();
	}
	await_asleep(&sleeper);
	if (spawn(&sender)) {
		become_sender();

		struct nudge_member *me = join();
		struct nudge_batch *batch = new_batch(0);
		uint64_t barrier;

		errno = EDOM;
		EXPECT_EQ(nudge_send(bus, sleeper.id, RELOAD), error);
		EXPECT_EQ(nudge_broadcast(bus, CANCEL), error);
		EXPECT_EQ(errno, EDOM);
		EXPECT_EQ(say(me, "a", "published"), 1);
		OK(add_text(batch, "a", "committed") | nudge_prepare(me, batch, 0));
		EXPECT_EQ(nudge_commit(me), 1);
		EXPECT_EQ(nudge_barrier_start(me, 0, &barrier), 1);
		finish();
	}
	await_exit(&sender);
	await_asleep(&sleeper);
	OK(nudge_send(bus, sleeper.id, QUIT));
	await_exit(&sleeper);
}

TEST(no_signal_crosses_a_pid_namespace, .on = WITH_SIGNAL)
{
	fail_to_wake(become_pid_1, -EXDEV);
}

TEST(a_signal_that_is_not_permitted_is_reported, .on = WITH_SIGNAL)
{
	fail_to_wake(become_alice, -EPERM);
}

TEST(a_latch_without_a_signal_wakes_across_pid_namespaces, .on = WITH_NO_SIGNAL)
{
	struct peer sleeper = waiting_peer(RELOAD), sender;

	if (spawn(&sender)) {
		become_pid_1();
		OK(nudge_reap(bus, 0));
		OK(nudge_send(bus, sleeper.id, RELOAD));
		finish();
	}
	await_exit(&sender);
	await_exit(&sleeper);
}

/* In a pid namespace of its own, the test can choose the next pid. */
TEST(a_stranger_with_a_dead_members_pid_is_not_signalled_or_taken_for_it)
{
	struct peer container, member, stranger;

	if (spawn(&container)) {
		char text[16];

		become_pid_1();
		if (spawn(&member)) {
			ready(join_as(
				MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL, .signal = SIGUSR2)));
			idle_until_killed();
		}

		pid_t pid = kill_peer(&member);
		int last_pid = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);

		if (write(last_pid, text, snprintf(text, sizeof text, "%d", pid - 1)) < 0)
			skip("cannot choose the next pid");
		if (spawn(&stranger)) {
			ready(NULL);
			await_step(1);
			finish();
		}
		EXPECT_EQ(stranger.pid, pid);
		nudge_send(bus, member.id, RELOAD); /* SIGUSR2 would end the stranger */
		EXPECT_EQ(nudge_reap(bus, 0), 1);
		reach(1);
		await_exit(&stranger);
		finish();
	}
	await_exit(&container);
}

TEST(a_member_that_joined_in_a_chroot_is_woken_and_seen_to_die)
{
	struct peer prisoner;

	need_root();
	if (spawn(&prisoner)) {
		enter_jail();
		finish_when_woken(join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL)), RELOAD);
	}
	await_asleep(&prisoner);
	OK(nudge_reap(bus, 0));
	OK(nudge_send(bus, prisoner.id, RELOAD));
	await_exit(&prisoner);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

TEST(a_small_tmpfs_is_refused_at_creation_and_a_full_one_harms_no_bus)
{
	struct nudge_bus *refused;

	need_root();
	OK(mkdir("small", 0700));
	mount_or_skip("tmpfs", "small", "tmpfs", 0, "size=40m");
	open_bus("small/first", NULL);
	EXPECT_EQ(nudge_bus_open("small/second", NULL, &refused), -ENOSPC);
	EXPECT_EQ(count_files("small"), 1);

	int filler = open("small/filler", O_WRONLY | O_CREAT, 0600);

	while (write(filler, pattern(0, MIB), MIB) > 0)
		continue;
	EXPECT_EQ(errno, ENOSPC);

	struct nudge_member *slow = listening(join(), "a");
	uint64_t accepted = publish_until_refused(join(), "a");

	carry_queues(2);
	expect_numbers(slow, 0, accepted);
}
