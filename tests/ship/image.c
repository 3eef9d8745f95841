/*
 * image.c: a stored bus of format 1 is converted when it is opened.
 *
 * The image lists the rows of a segment that are not all zero. Its three members, which are dead
 * by now, were owed messages in the log and in a backlog, a gap and a barrier.
 */
#include "old_bus.h"

#include <sys/resource.h>

#ifdef __linux__
#include "support/confine.h"
#include "support/trace.h"
#endif

#define ROW 32
#define POSITION 20
#define LOG_SIZE 256

/* In format 1. */
#define STORAGE_OFFSET 60
#define HEAD_OFFSET 192
#define GROUP_OFFSET 416
#define FIRST_SLOT_OFFSET 512

static const struct nudge_bus_options limits = {
	.size = sizeof limits,
	.members = 4,
	.subscriptions = 16,
	.max_payload = 8000,
	.max_batch = 12000,
	.queue_size = 32768,
	.backlog_limit = 20000,
	.backlog_size = 65536,
	.mode = 0640,
};

static void install_image(void)
{
	FILE *file = fopen(IMAGE, "r");
	size_t size, offset;

	replace_bus(NULL);
	EXPECT(file && fscanf(file, "%zu bytes", &size) == 1);

	unsigned char *bytes = calloc(1, size);

	while (fscanf(file, "%zx", &offset) == 1) {
		EXPECT_THAT(offset, <=, size - ROW);
		for (int i = 0; i < ROW; i++)
			EXPECT_EQ(fscanf(file, "%2hhx", &bytes[offset + i]), 1);
	}
	OK(mkdir("bus", 0750));
	write_file(SEGMENT, bytes, size);
	OK(chmod(SEGMENT, limits.mode));
	free(bytes);
	fclose(file);
}

/* The image is little-endian, and so is every machine that runs this. */
static void patch(off_t offset, uint64_t value, size_t size)
{
	int fd = open(SEGMENT, O_WRONLY);

	EXPECT_EQ(pwrite(fd, &value, size, offset), size);
	close(fd);
}

static struct nudge_bus_options limits_in_force(void)
{
	struct nudge_bus_options found = {.size = sizeof found};

	OK(nudge_bus_limits(bus, &found));
	return found;
}

static void expect_converted(void)
{
	struct nudge_bus_options found = limits_in_force();

	found.flags = 0;
	OK(memcmp(&found, &limits, offsetof(struct nudge_bus_options, mode)));
	EXPECT_THAT(stats().position, >=, POSITION);
	OK(nudge_bus_stale(bus));
}

static void need_leases(void)
{
	if (USE_KQUEUE)
		skip("this system has no leases");
}

TEST(it_keeps_its_limits_and_position_and_loses_its_dead_members)
{
	install_image();
	open_bus("bus", BUS_OPTIONS(.members = 99));
	expect_converted();
	EXPECT_EQ(limits_in_force().mode, limits.mode);
	EXPECT_EQ(limits_in_force().flags, 0);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
	EXPECT_EQ(count_files("bus"), 1);
	carry_queues(3);

	uint64_t position = stats().position;

	open_bus("bus", EXISTING);
	EXPECT_EQ(stats().position, position);
	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(count_files("."), 0);
}

TEST(it_has_queues_once_it_is_converted)
{
	struct nudge_job job;

	install_image();
	open_bus("bus", EXISTING);
	struct nudge_member *me = join();

	OK(nudge_job_put(me, "q", "job", 3, 0, 0) | nudge_job_serve(me, "q"));
	EXPECT_EQ(nudge_job_take(me, &job), 1);
	OK(strcmp(job.data, "job"));
	EXPECT_EQ(nudge_bus_remove("bus"), 1);
}

static const struct {
	const char *name;
	uint64_t head;
} positions[] = {
	{"unused", 0},
	{"at the end of a lap", LOG_SIZE - 1},
	{"in a later lap", 5 * LOG_SIZE + 77},
	{"as the laps wrap", (UINT64_C(1) << 32) * LOG_SIZE - 100},
};

/* The batch at head may have been committed, so its position is not given out again. */
TEST(its_log_goes_on_from_any_position, EACH(positions))
{
	install_image();
	patch(HEAD_OFFSET, positions[row].head, 8);
	open_bus("bus", NULL);

	struct nudge_member *me = listening(join(), "first");

	EXPECT_NO_MESSAGE(me);
	OK(say(me, "first", "text"));
	EXPECT_THAT(EXPECT_MESSAGE(me, "first", "text").position, >, positions[row].head);
	carry_queues(3);
}

static const struct {
	const char *name;
	uid_t user;
} converters[] = {{"root", 0}, {"its owner", OWNER}};

TEST(it_keeps_its_owner_group_and_mode_whoever_converts_it, EACH(converters))
{
	struct peer converter;

	install_image();
	give_to_owner_and_group();
	if (spawn(&converter)) {
		if (converters[row].user)
			become_user(converters[row].user, GROUP);
		open_bus("bus", EXISTING);
		expect_converted();
		finish();
	}
	await_exit(&converter);
	EXPECT_EQ(segment_status().st_uid, OWNER);
	EXPECT_EQ(segment_status().st_gid, GROUP);
	EXPECT_EQ(segment_status().st_mode & 07777, 0660);
}

TEST(it_remembers_that_it_was_given_to_a_group)
{
	install_image();
	patch(GROUP_OFFSET, 1, 4);
	open_bus("bus", NULL);
	EXPECT_EQ(limits_in_force().flags, NUDGE_BUS_GROUP);
}

TEST(racing_converters_end_up_on_one_bus)
{
	for (int round = 1; round <= 20; round++) {
		struct peer racers[4];

		install_image();
		for (size_t i = 0; i < COUNT(racers); i++) {
			if (!spawn(&racers[i]))
				continue;
			ready(NULL);
			await_step(round);
			open_bus("bus", NULL);
			expect_converted();
			join();
			finish();
		}
		reach(round);
		for (size_t i = 0; i < COUNT(racers); i++)
			await_exit(&racers[i]);
		open_bus("bus", NULL);
		EXPECT_EQ(nudge_reap(bus, 0), COUNT(racers));
		OK(nudge_bus_remove("bus"));
	}
}

TEST(a_reader_of_the_file_is_no_user_and_a_writer_is)
{
	need_leases();
	install_image();
	EXPECT_THAT(open(SEGMENT, O_RDONLY), >=, 0);

	int writer = open(SEGMENT, O_RDWR);

	expect_untouched(NULL, -EPROTONOSUPPORT);
	EXPECT(strstr(nudge_strerror(-EPROTONOSUPPORT), "stop every process"));
	close(writer);
	open_bus("bus", NULL);
}

TEST(one_of_its_group_cannot_see_its_users_and_leaves_it_to_the_owner)
{
	struct peer friend;

	need_leases();
	install_image();
	give_to_owner_and_group();
	if (spawn(&friend)) {
		become_user(FRIEND, GROUP);
		expect_untouched(EXISTING, -EPROTONOSUPPORT);
		EXPECT(strstr(nudge_strerror(-EPROTONOSUPPORT), "as its owner"));
		ready(NULL);
		await_step(1);
		open_bus("bus", EXISTING);
		expect_converted();
		finish();
	}
	open_bus("bus", EXISTING);
	reach(1);
	await_exit(&friend);
}

TEST(an_open_that_is_refused_converts_nothing)
{
	install_image();
	expect_untouched(BUS_OPTIONS(.flags = NUDGE_BUS_EXCLUSIVE), -EEXIST);
	give_to_owner_and_group();
	OK(chmod(".", 01777));
	expect_untouched(NULL, -EACCES);
}

TEST(a_damaged_one_is_refused_and_can_be_removed)
{
	install_image();
	patch(HEAD_OFFSET, UINT64_MAX, 8);
	expect_untouched(NULL, -EBADMSG);
	patch(HEAD_OFFSET, POSITION, 8);
	patch(LIMITS_OFFSET, 0, 4);
	expect_untouched(NULL, -EBADMSG);
	patch(LIMITS_OFFSET, limits.members, 4);
	for (off_t size = segment_status().st_size / 2; size > 0; size /= 2) {
		OK(truncate(SEGMENT, size));
		expect_untouched(NULL, -ERANGE);
	}
	OK(nudge_bus_remove("bus"));
}

TEST(a_converted_one_that_is_truncated_is_refused_and_can_be_removed)
{
	install_image();
	open_bus("bus", NULL);
	replace_bus(NULL);
	for (off_t size = segment_status().st_size - 1; size > 0; size /= 2) {
		OK(truncate(SEGMENT, size));
		expect_untouched(NULL, -ERANGE);
	}
	OK(nudge_bus_remove("bus"));
}

TEST(one_that_its_creator_never_finished_is_made_afresh)
{
	install_image();
	patch(STORAGE_OFFSET, 0, 4);
	OK(truncate(SEGMENT, 448));
	open_bus("bus", BUS_OPTIONS(.members = 9));
	EXPECT_EQ(limits_in_force().members, 9);
}

TEST(a_limit_on_the_size_of_files_leaves_it_as_it_was)
{
	install_image();

	rlim_t size = segment_status().st_size;

	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size}));
	expect_untouched(NULL, -EFBIG);
}

#ifdef __linux__
TEST(it_needs_room_for_one_segment_and_is_left_as_it_was_without)
{
	static const char zeros[4 * KIB];

	OK(mkdir("small", 0700));
	mount_or_skip("tmpfs", "small", "tmpfs", 0, "size=1m");
	OK(chdir("small"));
	install_image();

	int filler = open("filler", O_WRONLY | O_CREAT, 0600);

	while (write(filler, zeros, sizeof zeros) > 0)
		;
	expect_untouched(NULL, -ENOSPC);
	OK(ftruncate(filler, lseek(filler, 0, SEEK_END) - segment_status().st_size * 3 / 4));
	open_bus("bus", NULL);
	carry_queues(3);
}

TEST(only_a_lease_proves_a_member_dead_that_had_no_lock)
{
	struct peer opener;

	need_leases();
	install_image();
	patch(FIRST_SLOT_OFFSET, UINT32_C(1) << 31 | 12345, 4);
	if (spawn(&opener)) {
		refuse_calls_with("fcntl", EINVAL, 1, F_SETLEASE);
		expect_untouched(EXISTING, -EPROTONOSUPPORT);
		finish();
	}
	await_exit(&opener);
	open_bus("bus", EXISTING);
}

/* Not by an open, which would break it. */
static bool has_lease(pid_t pid)
{
	FILE *locks = fopen("/proc/locks", "r");
	char line[256];
	int holder = 0;

	EXPECT(locks);
	while (holder != pid && fgets(line, sizeof line, locks))
		(void)sscanf(line, "%*s LEASE %*s %*s %d", &holder);
	fclose(locks);
	return holder == pid;
}

static void run_until_it_has_a_lease(const struct peer *converter)
{
	trace_child(converter->pid);
	while (!has_lease(converter->pid))
		trace_to_system_call(converter->pid);
}

static void fail_on_signal(int signal)
{
	FAIL("signal %d came", signal);
}

static void idle(void)
{
	idle_until_killed();
}

/* The second thread blocks nothing, so it would get a signal that was sent to the process. */
TEST(a_broken_lease_sends_the_host_no_signal)
{
	struct peer converter;

	need_leases();
	install_image();
	if (spawn(&converter)) {
		handle_signal(SIGWINCH, fail_on_signal);
		start_thread(idle);
		ready_to_be_traced(NULL);
		open_bus("bus", NULL);
		finish();
	}
	run_until_it_has_a_lease(&converter);
	EXPECT(open(SEGMENT, O_RDWR | O_NONBLOCK) < 0 && errno == EAGAIN);
	trace_release(converter.pid);
	await_exit(&converter);
}

TEST(a_lease_leaves_the_hosts_own_signal_pending)
{
	sigset_t set;

	install_image();
	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	OK(sigprocmask(SIG_BLOCK, &set, NULL) | kill(getpid(), SIGWINCH));
	open_bus("bus", NULL);
	OK(sigpending(&set));
	EXPECT(sigismember(&set, SIGWINCH));
}

TEST(a_lease_leaves_a_members_wake_up_with_its_thread)
{
	struct nudge_bus *converted;

	need_leases();
	install_image();
	OK(nudge_bus_create(NULL, &bus));
	start_thread(idle);

	struct nudge_member *me =
		join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNALFD, .signal = SIGWINCH));
	int fd = pollable_fd(me);

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	OK(nudge_bus_open("bus", NULL, &converted));
	EXPECT(readable(fd));
	nudge_bus_close(converted);
}

TEST(an_opener_that_saw_it_unfinished_spares_it_once_it_has_been_converted)
{
	struct peer late;

	need_leases();
	install_image();
	patch(STORAGE_OFFSET, 0, 4);
	if (spawn(&late)) {
		ready_to_be_traced(NULL);
		open_bus("bus", NULL);
		expect_converted();
		finish();
	}
	run_until_it_has_a_lease(&late);
	while (has_lease(late.pid))
		trace_to_system_call(late.pid);
	patch(STORAGE_OFFSET, 1, 4);
	open_bus("bus", NULL);
	trace_release(late.pid);
	await_exit(&late);
	expect_converted();
}

TEST(a_converter_that_is_stopped_with_its_lease_is_reported)
{
	struct peer converter;

	need_leases();
	install_image();
	if (spawn(&converter)) {
		ready_to_be_traced(NULL);
		open_bus("bus", NULL);
		finish();
	}
	run_until_it_has_a_lease(&converter);
	expect_untouched(NULL, -ETXTBSY);
	kill_peer(&converter);
	open_bus("bus", NULL);
}
#endif
