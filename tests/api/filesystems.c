/* filesystems.c: what lies under a named bus either carries it or is refused when it is opened. */
#include "support/api.h"
#include "support/confine.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#define MODEST .members = 8, .queue_size = 32 * KIB, .backlog_limit = 32 * KIB, .backlog_size = MIB

/* Each of these mounts a file system on "top", inside a tmpfs that goes with the test. */

static void mount_ramfs(void)
{
	mount_or_skip("ramfs", "top", "ramfs", 0, NULL);
}

static void mount_restricted_tmpfs(void)
{
	mount_or_skip("tmpfs", "top", "tmpfs", MS_NOEXEC | MS_NODEV | MS_NOSUID, NULL);
}

static void mount_overlay(void)
{
	OK(mkdir("upper", 0700) | mkdir("work", 0700));
	mount_or_skip("overlay", "top", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work");
}

/* As when a container's image was built by a program that used the bus. */
static void mount_overlay_on_a_bus(void)
{
	OK(nudge_bus_open("lower/bus", BUS_OPTIONS(MODEST), &bus));
	pollable_fd(join());
	replace_bus(NULL);
	mount_overlay();
}

/* The layers' inode numbers then come from two devices. */
static void mount_overlay_of_two_devices(void)
{
	mount_or_skip("tmpfs", "lower", "tmpfs", 0, NULL);
	mount_overlay_on_a_bus();
}

/* The kernel flags the table of mounts when it changes. The pipe hangs up if bindfs exits. */
static void mount_bindfs(const char *options)
{
	int mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC), running[2];
	struct stat before, after;
	struct peer server;

	OK(stat("top", &before));
	if (access("/dev/fuse", R_OK | W_OK) != 0)
		skip("cannot use /dev/fuse");
	EXPECT_THAT(mounts, >=, 0);
	OK(pipe(running));
	if (spawn(&server)) {
		ready(NULL);
		execlp("bindfs", "bindfs", "-f", "-o", options, "lower", "top", (char *)NULL);
		skip("needs bindfs");
	}
	close(running[1]);
	do {
		struct pollfd events[] = {{.fd = mounts, .events = POLLPRI}, {.fd = running[0]}};

		EXPECT_THAT(poll(events, COUNT(events), -1), >, 0);
		if (events[1].revents)
			skip("bindfs cannot mount");
		OK(stat("top", &after));
	} while (after.st_dev == before.st_dev);
	close(running[0]);
	close(mounts);
}

static void mount_fuse(void)
{
	mount_bindfs("rw");
}

/* The kernel then leaves locks to the server, and tells it of no open file's last close. */
static void mount_locking_fuse(void)
{
	mount_bindfs("multithreaded,enable-lock-forwarding");
}

static void mount_uncached_fuse(void)
{
	mount_bindfs("direct_io");
}

static const struct {
	const char *name;
	void (*mount)(void);
	bool record_locks; /* which a process loses by closing any fd of the file */
} carriers[] = {
	{"ramfs", mount_ramfs, false},
	{"noexec tmpfs", mount_restricted_tmpfs, false},
	{"overlayfs", mount_overlay, false},
	{"overlayfs, bus in the image", mount_overlay_on_a_bus, false},
	{"overlayfs of two devices", mount_overlay_of_two_devices, false},
	{"FUSE", mount_fuse, true},
	{"FUSE with its own locks", mount_locking_fuse, true},
};

static void enter(void (*mount_top)(void))
{
	replace_bus(NULL);
	OK(mkdir("scratch", 0700));
	mount_or_skip("tmpfs", "scratch", "tmpfs", 0, NULL);
	OK(chdir("scratch") | mkdir("lower", 0700) | mkdir("top", 0700));
	mount_top();
	OK(chdir("top"));
}

static void open_on_carrier(void)
{
	enter(carriers[row].mount);
	OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus));
}

TEST(a_paused_listener_loses_nothing_and_holds_up_a_barrier, EACH(carriers))
{
	uint64_t *accepted = shared_memory(sizeof *accepted), barrier;
	struct peer listener;

	open_on_carrier();
	if (spawn(&listener)) {
		OK(nudge_bus_open("bus", NULL, &bus));

		struct nudge_member *me = listening(join(), "a");

		ready(me);
		await_step(1);
		expect_numbers(me, 0, *accepted);
		nudge_dispatch(me);
		idle_until_killed();
	}
	stop_peer(&listener);

	struct nudge_member *me = join();

	OK(nudge_reap(bus, 0));
	*accepted = publish_until_refused(me, "a");
	OK(nudge_barrier_start(me, 0, &barrier));
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	reach(1);
	resume_peer(&listener);
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	EXPECT(info(listener.id).alive);
	OK(nudge_bus_stale(bus));
}

TEST(a_member_is_woken_and_is_dead_though_its_child_lives, .on = ANY_LATCH, .with = NAMED,
     EACH(carriers))
{
	struct peer parent, child;

	open_on_carrier();
	if (spawn(&parent)) {
		struct nudge_member *me = join_latched();

		if (spawn(&child)) {
			ready(NULL);
			idle_until_killed();
		}
		finish_when_woken(me, RELOAD);
	}
	await_asleep(&parent);
	OK(nudge_reap(bus, 0) | nudge_send(bus, parent.id, RELOAD));
	await_exit(&parent);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

TEST(a_member_outlives_its_processs_other_members_and_handles, EACH(carriers))
{
	struct peer owner;

	open_on_carrier();
	if (spawn(&owner)) {
		struct nudge_member *first = join(), *second = join();
		struct nudge_bus *again;

		leave(first);
		OK(nudge_bus_open("bus", NULL, &again));
		nudge_bus_close(again);
		if (!USE_KQUEUE && !carriers[row].record_locks) /* as a backup does */
			OK(close(open("bus/segment", O_RDONLY)));
		ready(second);
		idle_until_killed();
	}
	OK(nudge_reap(bus, 0));
	make_zombie(&owner);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

/* Where the lifeline needs its fd, closing that makes the member look dead. It must be told. */
TEST(a_member_that_closed_every_fd_is_either_kept_or_told, EACH(carriers))
{
	int *reaped = shared_memory(sizeof *reaped);
	struct peer host;

	open_on_carrier();
	if (spawn(&host)) {
		struct nudge_member *me = listening(join(), "a");

		ready(me);
		close_all_fds();
		reach(1);
		await_step(2);
		EXPECT_EQ(nudge_receive(me, &(struct nudge_message){0}), *reaped ? -EIDRM : 1);
		finish();
	}
	await_step(1);
	*reaped = nudge_reap(bus, 0);
	OK(say(join(), "a", "text"));
	reach(2);
	await_exit(&host);
}

/* == Refusals == */

static void expect_refusal(int error)
{
	EXPECT_EQ(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus), error);
	EXPECT_EQ(count_files("."), 0);
}

static void mount_read_only(void)
{
	mount_or_skip("tmpfs", "top", "tmpfs", MS_RDONLY, NULL);
}

TEST(a_read_only_file_system_is_reported)
{
	enter(mount_read_only);
	expect_refusal(-EROFS);
}

TEST(a_file_system_that_cannot_map_is_refused)
{
	enter(mount_uncached_fuse);
	expect_refusal(-ENODEV);
	EXPECT(strstr(nudge_strerror(-ENODEV), "file system"));
}

/* The filter gives the answer that vfat gives. */
TEST(a_file_system_that_cannot_link_is_refused)
{
	replace_bus(NULL);
	refuse_calls("link linkat", EPERM);
	expect_refusal(-ENODEV);
}

/* The filter gives the answer that NFS gives without its lock daemon. */
TEST(a_file_system_that_cannot_lock_is_refused)
{
	static const int commands[] = {F_SETLK, F_GETLK, F_OFD_SETLK, F_OFD_GETLK};

	replace_bus(NULL);
	for (size_t i = 0; i < COUNT(commands); i++)
		refuse_calls_with("fcntl fcntl64", ENOLCK, 1, commands[i]);
	expect_refusal(-ENODEV);
}

TEST(the_error_of_a_failed_rename_is_reported)
{
	replace_bus(NULL);
	refuse_calls("rename renameat renameat2", EDQUOT);
	expect_refusal(-EDQUOT);
}

/* systemd-tmpfiles leaves a directory alone if it cannot lock it exclusively. */
TEST(a_cleaner_of_old_files_finds_the_directory_locked_while_the_bus_is_open)
{
	open_bus("bus", BUS_OPTIONS(MODEST));

	int directory = open("bus", O_RDONLY);

	EXPECT(flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK);
	replace_bus(NULL);
	OK(flock(directory, LOCK_EX | LOCK_NB));
}

TEST(a_cleaner_that_is_stopped_does_not_hold_up_an_opener)
{
	replace_bus(NULL);
	OK(mkdir("bus", 0700) | flock(open("bus", O_RDONLY), LOCK_EX));
	OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus));
}
