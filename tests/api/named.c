/* named.c: buses that unrelated processes find by a path. */
#include "support/api.h"

#include <sys/stat.h>

#define SEGMENT "bus/segment"
#define MODEST .members = 8, .queue_size = 32 * KIB, .max_batch = 1, .backlog_size = MIB

static struct stat status_of(const char *path)
{
	struct stat status;

	OK(stat(path, &status));
	return status;
}

/* The open fails with @error, and leaves the one file as it was. */
static void expect_refusal(int error)
{
	struct stat before = status_of(SEGMENT);
	int fds = count_fds();
	struct nudge_bus *other;

	EXPECT_EQ(nudge_bus_open("bus", NULL, &other), error);
	EXPECT_EQ(count_files("bus"), 1);
	EXPECT_EQ(status_of(SEGMENT).st_ino, before.st_ino);
	EXPECT_EQ(status_of(SEGMENT).st_size, before.st_size);
	EXPECT_EQ(count_fds(), fds);
}

/* A sender that has not opened a FIFO by the time it is removed can find it only in /proc. */
static void need_proc(void)
{
	if (USE_KQUEUE && !ON_LIBKQUEUE)
		skip("this system has no way to a FIFO that has lost its name");
}

static struct peer start_sleeper(void)
{
	struct peer sleeper;

	if (spawn(&sleeper)) {
		open_bus("bus", NULL);

		struct nudge_member *me = join_as(MEMBER_OPTIONS(.name = "sleeper"));
		int fd = pollable_fd(listening(me, "a"));

		ready(me);
		await_readable(fd);
		EXPECT_MESSAGE(me, "a", "hello");
		finish();
	}
	await_asleep(&sleeper);
	return sleeper;
}

TEST(processes_that_share_only_a_path_find_and_wake_each_other)
{
	struct peer sleeper = start_sleeper();
	nudge_id found;

	open_bus("bus", BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING));
	OK(nudge_find(bus, "sleeper", &found));
	EXPECT_EQ(found, sleeper.id);
	OK(say(join(), "a", "hello"));
	await_exit(&sleeper);
}

TEST(a_bus_that_exists_keeps_its_own_limits)
{
	struct nudge_bus_options limits = {.size = sizeof limits};

	open_bus("bus", BUS_OPTIONS(MODEST, .mode = 0640));
	open_bus("bus/", BUS_OPTIONS(.members = 99));
	OK(nudge_bus_limits(bus, &limits));
	EXPECT_EQ(limits.members, 8);
	EXPECT_EQ(limits.queue_size, 32 * KIB);
	EXPECT_EQ(status_of(SEGMENT).st_mode & 0777, 0640);
}

TEST(existing_creates_nothing_and_exclusive_opens_nothing)
{
	const struct nudge_bus_options *existing = BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING);
	const struct nudge_bus_options *exclusive =
		BUS_OPTIONS(MODEST, .flags = NUDGE_BUS_EXCLUSIVE);
	struct nudge_bus *other;

	EXPECT_EQ(nudge_bus_open("bus", existing, &other), -ENOENT);
	EXPECT_EQ(count_files("."), 0);
	OK(mkdir("bus", 0700));
	EXPECT_EQ(nudge_bus_open("bus", existing, &other), -ENOENT);
	EXPECT_EQ(count_files("bus"), 0);
	open_bus("bus", exclusive);
	EXPECT_EQ(nudge_bus_open("bus", exclusive, &other), -EEXIST);
	EXPECT_EQ(count_files("bus"), 1);
}

TEST(racing_creators_end_up_on_one_bus_that_one_of_them_made)
{
	atomic_int *winners = shared_memory(sizeof *winners);

	for (int round = 1; round <= 10; round++) {
		struct peer racers[6];

		replace_bus(NULL);
		for (size_t i = 0; i < COUNT(racers); i++) {
			if (!spawn(&racers[i]))
				continue;
			ready(NULL);
			await_step(round);

			int result = nudge_bus_open(
				"bus", BUS_OPTIONS(MODEST, .flags = NUDGE_BUS_EXCLUSIVE), &bus);

			*winners += result == 0;
			if (result == -EEXIST)
				result = nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus);
			OK(result);
			join();
			finish();
		}
		reach(round);
		for (size_t i = 0; i < COUNT(racers); i++)
			await_exit(&racers[i]);
		EXPECT_EQ(*winners, round);
		open_bus("bus", NULL);
		EXPECT_EQ(nudge_reap(bus, 0), COUNT(racers));
		OK(nudge_bus_remove("bus"));
		EXPECT_EQ(count_files("."), 0);
	}
}

TEST(the_mode_holds_whatever_the_umask)
{
	umask(0);
	open_bus("private", BUS_OPTIONS(MODEST));
	EXPECT_EQ(status_of("private").st_mode & 0777, 0700);
	EXPECT_EQ(status_of("private/segment").st_mode & 0777, 0600);

	umask(077);
	open_bus("bus", BUS_OPTIONS(MODEST, .mode = 0770));
	EXPECT_EQ(status_of("bus").st_mode & 0777, 0770);
	EXPECT_EQ(status_of(SEGMENT).st_mode & 0777, 0660);
}

TEST(a_path_that_cannot_be_a_directory_is_refused)
{
	struct nudge_bus *other;
	char endless[5000] = {0};

	write_file("file", "text", 4);
	EXPECT_EQ(nudge_bus_open("file", NULL, &other), -ENOTDIR);
	EXPECT_EQ(nudge_bus_open("file/bus", NULL, &other), -ENOTDIR);
	EXPECT_EQ(nudge_bus_open("no/parent", NULL, &other), -ENOENT);
	EXPECT_EQ(nudge_bus_open(memset(endless, 'x', sizeof endless - 1), NULL, &other),
	          -ENAMETOOLONG);
	EXPECT_EQ(count_files("."), 1);
	EXPECT_EQ(status_of("file").st_size, 4);
}

TEST(a_file_that_is_no_bus_is_neither_opened_nor_removed)
{
	static const size_t sizes[] = {1, 5, 4 * KIB, MIB};

	OK(mkdir("bus", 0700));
	for (size_t i = 0; i < COUNT(sizes); i++) {
		write_file(SEGMENT, pattern(1, sizes[i]), sizes[i]);
		expect_refusal(-EPROTO);
		EXPECT_EQ(nudge_bus_remove("bus"), -EPROTO);
		EXPECT_EQ(count_files("bus"), 1);
	}
}

TEST(a_fifo_in_the_segments_place_is_no_bus)
{
	OK(mkdir("bus", 0700));
	OK(mkfifo(SEGMENT, 0600));
	expect_refusal(-EPROTO);
	EXPECT_EQ(nudge_bus_remove("bus"), -EPROTO);
}

TEST(a_truncated_bus_is_refused_and_can_be_removed)
{
	open_bus("bus", BUS_OPTIONS(MODEST));
	replace_bus(NULL);
	for (off_t size = status_of(SEGMENT).st_size - 1; size > 0; size /= 2) {
		OK(truncate(SEGMENT, size));
		expect_refusal(-ERANGE);
	}
	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(count_files("."), 0);
}

TEST(another_format_version_is_refused_and_can_be_removed)
{
	uint32_t version = 99;

	open_bus("bus", BUS_OPTIONS(MODEST));
	replace_bus(NULL);

	int fd = open(SEGMENT, O_WRONLY);

	EXPECT_EQ(pwrite(fd, &version, sizeof version, VERSION_OFFSET), sizeof version);
	expect_refusal(-EPROTONOSUPPORT);
	OK(nudge_bus_remove("bus"));
}

TEST(a_wrong_permission_is_refused)
{
	struct nudge_bus *other;
	struct peer stranger;

	open_bus("bus", BUS_OPTIONS(MODEST));
	OK(chmod(SEGMENT, 0444) | chmod("bus", 0755) | chmod(".", 0555));
	if (spawn(&stranger)) {
		if (geteuid() == 0)
			become_user(60001, 60001);
		expect_refusal(-EACCES);
		EXPECT_EQ(nudge_bus_open("new", NULL, &other), -EACCES);
		finish();
	}
	await_exit(&stranger);
	OK(chmod(".", 0700));
}

TEST(remove_deletes_the_buss_files_and_no_others)
{
	EXPECT_EQ(nudge_bus_remove("bus"), -ENOENT);
	open_bus("bus", BUS_OPTIONS(MODEST));
	pollable_fd(join());
	write_file("bus/notes", "mine", 4);
	write_file("bus/0", "mine", 4);
	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(count_files("bus"), 2);
	EXPECT_EQ(nudge_bus_remove("bus"), -ENOENT);
}

TEST(members_carry_on_after_their_bus_is_removed)
{
	need_proc();

	struct peer sleeper = start_sleeper();

	open_bus("bus", NULL);

	struct nudge_member *me = join();

	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(count_files("."), 0);
	OK(nudge_reap(bus, 0));
	OK(say(me, "a", "hello"));
	await_exit(&sleeper);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

TEST(a_handle_can_tell_that_its_path_names_another_bus)
{
	struct nudge_bus *successor;

	open_bus("bus", BUS_OPTIONS(MODEST));
	OK(nudge_bus_stale(bus));
	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(nudge_bus_stale(bus), 1);
	OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &successor));
	EXPECT_EQ(nudge_bus_stale(bus), 1);
	OK(nudge_bus_stale(successor));
	nudge_bus_close(successor);
}

TEST(a_removed_bus_does_not_wake_its_successor_in_the_same_directory)
{
	need_proc();

	struct peer sleeper = start_sleeper();
	struct nudge_member *newcomer;
	struct nudge_bus *successor;

	open_bus("bus", NULL);

	struct nudge_member *me = join();

	write_file("bus/keeps the directory", "", 0);
	OK(nudge_bus_remove("bus"));
	OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &successor));
	OK(nudge_join(successor, NULL, &newcomer));

	int fd = pollable_fd(newcomer);

	OK(say(me, "a", "hello"));
	EXPECT(!readable(fd));
	await_exit(&sleeper);
	nudge_leave(newcomer);
	nudge_bus_close(successor);
}

TEST(a_change_of_directory_does_not_lose_the_bus)
{
	struct peer sleeper = start_sleeper();

	open_bus("bus", NULL);
	OK(chdir("/"));
	OK(nudge_bus_stale(bus));
	OK(say(join(), "a", "hello"));
	await_exit(&sleeper);
}

TEST(files_do_not_pile_up_as_members_come_and_go)
{
	open_bus("bus", BUS_OPTIONS(MODEST));
	for (int round = 0; round < 50; round++) {
		struct peer peer = idle_peer(NULL);

		leave(join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_FIFO)));
		kill_peer(&peer);
	}
	EXPECT_THAT(count_files("bus"), <=, 1 + 8);
}

/* A process loses its record locks on a file when it closes any fd of that file. */
TEST(a_second_handle_neither_reaps_nor_kills_the_members_of_the_first)
{
	struct nudge_bus *second;
	struct peer reaper;

	open_bus("bus", BUS_OPTIONS(MODEST));
	join();
	OK(nudge_bus_open("bus", NULL, &second));
	OK(nudge_reap(second, 0));
	nudge_bus_close(second);
	EXPECT_EQ(nudge_bus_open("bus", BUS_OPTIONS(.flags = NUDGE_BUS_EXCLUSIVE), &second),
	          -EEXIST);
	OK(nudge_bus_stale(bus));
	OK(nudge_bus_remove("bus"));
	if (spawn(&reaper)) {
		OK(nudge_reap(bus, 0));
		finish();
	}
	await_exit(&reaper);
}
