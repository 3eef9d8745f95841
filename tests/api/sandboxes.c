/*
 * sandboxes.c: a member that is confined as systemd and the runtimes of containers confine one.
 * Each call either works or gives the error that the sandbox's row names.
 */
#include "support/api.h"
#include "support/confine.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#ifndef PR_SET_MDWE
#define PR_SET_MDWE 65 /* Linux 6.3 */
#endif

static void hide_proc(void)
{
	mount_or_skip("tmpfs", "/proc", "tmpfs", 0, NULL);
}

static void restrict_proc(void)
{
	mount_or_skip("proc", "/proc", "proc", 0, "hidepid=invisible,subset=pid");
}

static void hide_temporary_files(void)
{
	mount_or_skip(".", "/mnt", NULL, MS_BIND, NULL); /* the bus's directory is passed in */
	OK(chdir("/mnt"));
	mount_or_skip("tmpfs", "/tmp", "tmpfs", 0, NULL);
	mount_or_skip("tmpfs", "/dev", "tmpfs", 0, NULL);
}

/* Only the working directory stays writable, as with ProtectSystem= and ReadWritePaths=. */
static void protect_system(void)
{
	char here[4096];

	EXPECT(getcwd(here, sizeof here));
	mount_or_skip(here, here, NULL, MS_BIND, NULL);
	OK(chdir(here));
	mount_or_skip(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL);
}

static void map_id(const char *path, unsigned outside)
{
	char line[32];

	write_file(path, line, snprintf(line, sizeof line, "%d %u 1", NOBODY, outside));
}

/* Root, which owns the directories above the bus, may have no name in here. */
static void private_users(void)
{
	uid_t user = geteuid();
	gid_t group = getegid();

	if (unshare(CLONE_NEWUSER) != 0)
		skip("cannot make a user namespace");
	write_file("/proc/self/setgroups", "deny", 4);
	map_id("/proc/self/uid_map", user);
	map_id("/proc/self/gid_map", group);
}

static void private_network_and_ipc(void)
{
	if (unshare(CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS) != 0)
		skip("cannot make namespaces");
}

static void harden(void)
{
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) | prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L));
}

static void deny_write_execute(void)
{
	if (prctl(PR_SET_MDWE, 1L, 0L, 0L, 0L) != 0)
		skip("this kernel has no PR_SET_MDWE");
}

static void lock_memory(void)
{
	if (mlockall(MCL_FUTURE) != 0 || geteuid() != 0)
		skip("cannot lock memory without a limit");
}

/* SystemCallFilter=~@privileged @resources, which many units have, kills the caller. */
static void forbid_privileged_calls(void)
{
	refuse_calls("chown fchown fchownat lchown chown32 fchown32 lchown32 capset setrlimit "
	             "setpriority sched_setaffinity sched_setscheduler mbind set_mempolicy",
	             FATAL);
}

static void refuse_dontfork(void)
{
	refuse_calls_with("madvise", EINVAL, 2, MADV_DONTFORK);
}

static void refuse_wipeonfork(void)
{
	refuse_calls_with("madvise", EINVAL, 2, MADV_WIPEONFORK);
}

static void refuse_probes(void)
{
	refuse_calls_with("fcntl fcntl64", EPERM, 1, F_GETLK);
	refuse_calls_with("fcntl fcntl64", EPERM, 1, F_OFD_GETLK);
}

static const struct sandbox {
	const char *name; /* without `enter`, the system calls that fail with EPERM */
	void (*enter)(void);
	int error;   /* that a call may give */
	int at_open; /* that a named bus may give instead */
} sandboxes[] = {
	{"no /proc", .enter = hide_proc},
	{"hidepid", .enter = restrict_proc},
	{"PrivateTmp", .enter = hide_temporary_files},
	{"ProtectSystem", .enter = protect_system},
	{"PrivateUsers", .enter = private_users},
	{"PrivateNetwork", .enter = private_network_and_ipc},
	{"NoNewPrivileges, not dumpable", .enter = harden},
	{"MemoryDenyWriteExecute", .enter = deny_write_execute},
	{"SystemCallFilter", .enter = forbid_privileged_calls},
	{"mlockall", .enter = lock_memory},
	{"no MADV_DONTFORK", .enter = refuse_dontfork},
	{"no MADV_WIPEONFORK", .enter = refuse_wipeonfork},
	{"no probes", .enter = refuse_probes, .error = -EPERM, .at_open = -ENODEV},
	{"pidfd_open pidfd_send_signal pidfd_getfd", .error = 0},
	{"membarrier", .error = 0},
	{"madvise", .error = 0},
	{"statfs fstatfs statfs64 fstatfs64", .error = 0},
	{"flock", .error = 0},
	{"epoll_pwait2", .error = 0},
	{"sched_yield sched_getaffinity getsid", .error = 0},
	{"prlimit64 getrlimit", .error = 0},
	{"memfd_create", .error = -EPERM},
	{"fallocate", .error = -EPERM},
	{"getrandom", .error = -EPERM},
	{"eventfd2", .error = -EPERM},
	{"mknod mknodat", .error = -EPERM},
	{"epoll_create1", .error = -EPERM},
};

static void enter_sandbox(void)
{
	if (sandboxes[row].enter)
		sandboxes[row].enter();
	else
		refuse_calls(sandboxes[row].name, EPERM);
}

static bool worked(int result, const char *call)
{
	const struct sandbox *sandbox = &sandboxes[row];

	if (result < 0 && result != sandbox->error && result != sandbox->at_open)
		FAIL("%s gave %d: %s", call, result, nudge_strerror(result));
	if (result < 0)
		printf("# %s: %s\n", call, nudge_strerror(result));
	return result >= 0;
}

#define WORKED(call) worked(call, #call)

TEST(a_confined_process_makes_a_bus_and_waits_on_it_or_is_told_why_not, .with = EVERY_BUS,
     EACH(sandboxes))
{
	struct peer confined;

	remove_bus();
	if (spawn(&confined)) {
		struct nudge_waitset *set;
		struct nudge_member *me;
		struct nudge_event event;

		enter_sandbox();
		if (!WORKED(make_bus(NULL)) || !WORKED(nudge_join(bus, NULL, &me)) ||
		    !WORKED(nudge_waitset_create(me, &set)))
			finish();
		carry_queues(2);
		OK(nudge_bus_stale(bus) | nudge_reap(bus, 0));
		EXPECT_EQ(nudge_waitset_wait(set, MS, NULL, &event, 1), -ETIMEDOUT);
		OK(nudge_on(me, RELOAD, never_called, NULL) | nudge_off(me, RELOAD));
		finish();
	}
	await_exit(&confined);
}

static struct nudge_member *join_confined(void)
{
	struct nudge_member *me;

	enter_sandbox();
	if ((bus_sort == NAMED && !WORKED(nudge_bus_open("bus", NULL, &bus))) ||
	    !WORKED(nudge_join(bus, NULL, &me)))
		finish();
	return me;
}

TEST(a_confined_member_is_alive_and_woken_and_its_death_is_seen, .with = EVERY_BUS, EACH(sandboxes))
{
	struct nudge_member *me = listening(join(), "b");
	struct peer confined, child;

	if (spawn(&confined)) {
		struct nudge_member *inside = listening(join_confined(), "a");

		if (spawn(&child)) {
			EXPECT_EQ(say(inside, "b", "from the child"), -ECHILD);
			ready(NULL);
			idle_until_killed();
		}
		ready(inside);
		EXPECT_TEXT((const char *)await_message(inside).data, "text");
		with_prepared(inside, "b");
		finish();
	}
	if (confined.id) {
		await_asleep(&confined);
		OK(nudge_reap(bus, 0) | say(me, "a", "text"));
	}
	await_exit(&confined);
	nudge_reap(bus, 0);
	if (confined.id)
		EXPECT_GAP(me, "b", confined.id);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
}

TEST(a_confined_member_spares_wakes_and_watches_another, .with = EVERY_BUS, EACH(sandboxes))
{
	struct peer confined, outside;

	if (spawn(&outside)) {
		struct nudge_member *me = join();

		pollable_fd(me);
		finish_when_woken(me, QUIT);
	}
	await_asleep(&outside);
	if (spawn(&confined)) {
		struct nudge_member *me = join_confined();
		struct nudge_waitset *set;
		struct nudge_event event;

		EXPECT(info(outside.id).alive && nudge_reap(bus, 0) <= 0);
		if (!WORKED(nudge_waitset_create(me, &set)) ||
		    !WORKED(nudge_waitset_watch(set, outside.id, NULL)))
			finish();
		OK(nudge_send(bus, outside.id, QUIT));
		ready(me);
		EXPECT_EQ(nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &event, 1), 1);
		finish();
	}
	if (!confined.id)
		OK(nudge_send(bus, outside.id, QUIT));
	await_exit(&outside);
	await_exit(&confined);
}

/* == Calls that fail only once the member is at work == */

TEST(a_wake_up_that_is_refused_is_reported_and_the_next_gets_through, .on = ANY_LATCH)
{
	struct peer confined, sleeper = sleeping_peer("a", NUDGE_CHANNEL);
	int *unwoken = shared_memory(sizeof *unwoken);

	if (spawn(&confined)) {
		struct nudge_member *me = join();

		ready(NULL);
		refuse_calls("futex futex_time64 write kill tgkill", EPERM);
		*unwoken = say(me, "a", "text");
		finish();
	}
	await_exit(&confined);
	EXPECT_EQ(*unwoken, 1);
	OK(nudge_send(bus, sleeper.id, RELOAD));
	await_exit(&sleeper);
}

TEST(a_sleep_that_is_refused_is_an_error_and_no_busy_loop, .on = ANY_LATCH)
{
	struct peer confined;

	if (spawn(&confined)) {
		struct nudge_member *me = join_latched();

		refuse_calls("futex futex_time64 poll ppoll ppoll_time64 pselect6 pselect6_time64 "
		             "epoll_wait epoll_pwait epoll_pwait2 rt_sigtimedwait "
		             "rt_sigtimedwait_time64",
		             EPERM);
		EXPECT_EQ(nudge_wait(me, NUDGE_FOREVER, NULL), -EPERM);
		finish();
	}
	await_exit(&confined);
}

TEST(a_limit_on_the_size_of_files_is_reported)
{
	struct peer confined;

	replace_bus(NULL);
	if (spawn(&confined)) {
		signal(SIGXFSZ, SIG_IGN);
		OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}));
		EXPECT_EQ(nudge_bus_open("bus", NULL, &bus), -EFBIG);
		finish();
	}
	await_exit(&confined);
	EXPECT_EQ(count_files("."), 0);
}
