/*
 * first_release.c: a conversion beside the real library of 1.0.0, in use and racing.
 * The script with-first-release builds that library, and names it in FIRST_RELEASE.
 */
#include "old_bus.h"

#include <dlfcn.h>
#include <sys/syscall.h>

#include "support/confine.h"
#include "support/trace.h"

#define MODEST                                                                                     \
	.members = 4, .subscriptions = 16, .max_payload = 100, .max_batch = 1,                     \
	.queue_size = 32 * KIB, .backlog_size = 64 * KIB
#define BATCHES 700 /* that the old bus has carried: more than two laps */
#define NOT_YET 1   /* in place of a result */

static void *library;
static struct nudge_bus *old_bus;
static struct nudge_member *old_member;

#define OLD(call) ((__typeof__(call) *)dlsym(library, #call))

static int old_open(void)
{
	return OLD(nudge_bus_open)("bus", BUS_OPTIONS(MODEST), &old_bus);
}

static int old_join(void)
{
	return OLD(nudge_join)(old_bus, NULL, &old_member);
}

static int old_publish(void)
{
	return OLD(nudge_publish)(old_member, "a", "text", 4);
}

/* It is left as a process that exits leaves it, with a dead member. */
static void make_old_bus(void)
{
	const char *path = getenv("FIRST_RELEASE");
	struct peer maker;

	if (!path)
		skip("needs the project's git history, to build 1.0.0 from");
	library = dlopen(path, RTLD_NOW);
	if (!library)
		FAIL("%s", dlerror());
	replace_bus(NULL);
	if (spawn(&maker)) {
		OK(old_open());
		OK(old_join() | OLD(nudge_subscribe)(old_member, "a", 0, NULL));
		for (int i = 0; i < BATCHES; i++) {
			OK(old_publish());
			while (OLD(nudge_receive)(old_member, &(struct nudge_message){0}) > 0)
				;
		}
		finish();
	}
	await_exit(&maker);
}

static void enter_overlay(void)
{
	OK(mkdir("scratch", 0755));
	mount_or_skip("tmpfs", "scratch", "tmpfs", 0, NULL);
	OK(chdir("scratch"));
	OK(mkdir("lower", 0755) | mkdir("upper", 0755) | mkdir("work", 0755) | mkdir("top", 0755));
}

static void mount_overlay(void)
{
	mount_or_skip("overlay", "top", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work");
	OK(chdir("top"));
}

static void make_old_bus_on_overlay(void)
{
	enter_overlay();
	mount_overlay();
	make_old_bus();
}

static void expect_conversion(void)
{
	open_bus("bus", EXISTING);
	EXPECT_THAT(stats().position, >=, BATCHES);
	carry_queues(2);
	EXPECT_EQ(old_open(), -EPROTONOSUPPORT);
}

/* As on macOS and the BSDs. */
static void have_no_leases(void)
{
	refuse_calls_with("fcntl", EINVAL, 1, F_SETLEASE);
}

static void without_leases(void (*act)(void))
{
	struct peer opener;

	if (spawn(&opener)) {
		have_no_leases();
		act();
		finish();
	}
	await_exit(&opener);
}

static void expect_refusal(void)
{
	expect_untouched(EXISTING, -EPROTONOSUPPORT);
}

/* == In use == */

static void do_nothing(void)
{
}

static void become_member(void)
{
	OK(old_join());
}

static void join_and_close_fds(void)
{
	become_member();
	close_all_fds();
}

static const struct {
	const char *name;
	void (*make)(void), (*use)(void);
} uses[] = {
	{"a handle", make_old_bus, do_nothing},
	{"a member", make_old_bus, become_member},
	{"a member with no fds", make_old_bus, join_and_close_fds},
	{"a handle on overlayfs", make_old_bus_on_overlay, do_nothing},
	{"a member on overlayfs", make_old_bus_on_overlay, become_member},
};

/* It waits for step 2, and then publishes with the @result, having joined if it had not. */
static struct peer start_user(void (*use)(void), int result)
{
	struct peer user;

	if (spawn(&user)) {
		ready(NULL);
		OK(old_open());
		use();
		reach(1);
		await_step(2);

		int error = old_member ? 0 : old_join();

		EXPECT_EQ(error ? error : old_publish(), result);
		finish();
	}
	await_step(1);
	return user;
}

TEST(a_bus_is_left_untouched_until_its_last_user_has_gone, EACH(uses))
{
	uses[row].make();

	struct peer user = start_user(uses[row].use, 0);

	expect_refusal();
	reach(2);
	await_exit(&user);
	expect_conversion();
}

TEST(a_handle_that_a_child_has_inherited_is_a_user)
{
	struct peer child;

	make_old_bus();
	OK(old_open());
	if (spawn(&child)) {
		ready(NULL);
		idle_until_killed();
	}
	OLD(nudge_bus_close)(old_bus);
	expect_refusal();
	kill_peer(&child);
	expect_conversion();
}

TEST(a_bus_in_a_containers_image_is_converted)
{
	enter_overlay();
	mount_or_skip("tmpfs", "lower", "tmpfs", 0, NULL);
	OK(chdir("lower"));
	make_old_bus();
	OK(chdir(".."));
	mount_overlay();
	expect_conversion();
}

TEST(without_a_lease_a_member_is_found)
{
	make_old_bus();

	struct peer user = start_user(become_member, 0);

	without_leases(expect_refusal);
	reach(2);
	await_exit(&user);
	without_leases(expect_conversion);
}

TEST(without_a_lease_a_handle_is_missed_and_cannot_join_afterwards)
{
	make_old_bus();

	struct peer user = start_user(do_nothing, -EUSERS);
	off_t old_size = segment_status().st_size;

	without_leases(expect_conversion);

	/* On a full tmpfs, reading a hole would kill that handle's process. */
	EXPECT_THAT(segment_status().st_blocks * 512, >, old_size + 128 * KIB);
	reach(2);
	await_exit(&user);
}

TEST(without_a_lease_nothing_is_converted_on_overlayfs)
{
	make_old_bus_on_overlay();
	without_leases(expect_refusal);
}

/* Runs the traced @converter until it has changed the version word so many @times. */
static void run_until_changed(const struct peer *converter, int times)
{
	int fd = open(SEGMENT, O_RDONLY);

	for (uint32_t before = 1, now; times; before = now) {
		trace_to_system_call(converter->pid);
		EXPECT_EQ(pread(fd, &now, sizeof now, VERSION_OFFSET), sizeof now);
		times -= now != before;
	}
	close(fd);
}

TEST(a_missed_handle_that_joins_before_the_seals_keeps_the_bus)
{
	struct peer converter;

	make_old_bus();
	if (spawn(&converter)) {
		have_no_leases();
		ready_to_be_traced(NULL);
		EXPECT_EQ(nudge_bus_open("bus", EXISTING, &bus), -EPROTONOSUPPORT);
		finish();
	}
	OK(old_open());
	trace_child(converter.pid);
	run_until_changed(&converter, 2);
	OK(old_join() | OLD(nudge_subscribe)(old_member, "a", 0, NULL));
	trace_release(converter.pid);
	await_exit(&converter);
	OK(old_publish());
	EXPECT_EQ(OLD(nudge_receive)(old_member, &(struct nudge_message){0}), 1);
	OLD(nudge_leave)(old_member);
	OLD(nudge_bus_close)(old_bus);
	expect_conversion();
}

/* == Racing == */

static struct {
	_Atomic int old_open, old_join, new_open;
} * results;

static void old_racer(void)
{
	results->old_open = old_open();
	results->old_join = results->old_open ? results->old_open : old_join();
}

static void new_racer(void)
{
	results->new_open = nudge_bus_open("bus", EXISTING, &bus);
}

static const struct {
	const char *name;
	void (*halted)(void), (*other)(void);
	bool has_lease, is_killed;
} races[] = {
	{"1.0.0 is stopped", old_racer, new_racer, .has_lease = true},
	{"1.0.0 is stopped, no lease", old_racer, new_racer, .has_lease = false},
	{"the converter is stopped", new_racer, old_racer, .has_lease = true},
	{"the converter is stopped, no lease", new_racer, old_racer, .has_lease = false},
	{"the converter is killed", new_racer, old_racer, .has_lease = true, .is_killed = true},
	{"the converter is killed, no lease", new_racer, old_racer, .is_killed = true},
};

/* It keeps what it has opened. Once it is done, it writes to the pipe @done. */
static struct peer start_racer(void (*race)(void), bool traced, int done)
{
	struct peer racer;

	if (spawn(&racer)) {
		if (race == new_racer && !races[row].has_lease)
			have_no_leases();
		if (traced)
			ready_to_be_traced(NULL);
		else
			ready(NULL);
		race();
		syscall(SYS_getppid); /* shows the tracer the end */
		EXPECT_EQ(write(done, "", 1), 1);
		idle_until_killed();
	}
	return racer;
}

/* Halts one racer before its system call number @point, and runs the other. False at its end. */
static bool race_at(int point)
{
	bool is_inside = true;
	int done[2];
	char byte;

	results->old_open = results->old_join = results->new_open = NOT_YET;
	OK(pipe(done));

	struct peer halted = start_racer(races[row].halted, true, done[1]);

	trace_child(halted.pid);
	for (int call = 0; call <= point && is_inside; call++)
		is_inside = trace_to_system_call(halted.pid) != SYS_getppid;
	if (races[row].is_killed)
		kill_peer(&halted);

	struct peer other = start_racer(races[row].other, false, done[1]);

	EXPECT(read_from_pipe(done[0], &byte, 1));
	if (halted.pid) {
		trace_release(halted.pid);
		EXPECT(read_from_pipe(done[0], &byte, 1));
		EXPECT((results->old_join == 0) != (results->new_open == 0));
		EXPECT(!races[row].has_lease || results->old_open || results->new_open);
		kill_peer(&halted);
	} else if (results->old_join == 0) {
		expect_refusal();
	}
	kill_peer(&other);
	close(done[0]);
	close(done[1]);
	return is_inside;
}

TEST(only_one_release_gets_the_bus_wherever_the_other_is_halted, EACH(races))
{
	int old_wins = 0, old_losses = 0;

	results = shared_memory(sizeof *results);
	for (int point = 0, more = true; more; point++) {
		make_old_bus();
		more = race_at(point);
		old_wins += results->old_join == 0;
		old_losses += results->old_join != 0;
		expect_conversion();
		OK(nudge_bus_remove("bus"));
	}
	EXPECT(old_wins && old_losses);
}
