/*
 * probes.c: how often the library asks the kernel whether a process lives.
 * The kernel searches a file's locks in a list, so a sweep costs its probes times the locks.
 */
#include "support/api.h"
#include "support/counting.h"
#include "support/trace.h"

#define PROCESSES 12
#define CROWD 20 /* members in each */
#define ROOMY .bus.members = ((PROCESSES + 1) * CROWD)
#define CALLS_PER_PROBE 3 /* with the check that the fd is still the library's */
#define PROBE_INTERVAL (100 * MS)
#define REPEATS 200

static struct nudge_member *own[CROWD];
static struct peer crowds[PROCESSES];

/* They join in turns, so that no two neighbouring slots belong to one process. */
static void gather_crowds(void)
{
	const struct nudge_member_options *passive =
		MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER);

	for (int i = 0; i < PROCESSES; i++) {
		if (!spawn(&crowds[i]))
			continue;
		ready(NULL);
		for (int turn = 0; turn < CROWD; turn++) {
			await_step(turn * PROCESSES + i);
			join_as(passive);
			reach(turn * PROCESSES + i + 1);
		}
		idle_until_killed();
	}
	await_step(CROWD * PROCESSES);
	for (int i = 0; i < CROWD; i++)
		own[i] = join();
}

/* How many of the looks that are made on a timer can have fallen due since @start. */
static long looks_since(int64_t start)
{
	return (now() - start) / PROBE_INTERVAL + 2;
}

/* The locks that other processes hold on the bytes of @fd from @start up to @end. */
static int count_locks(int fd, off_t start, off_t end)
{
	struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};

	if (start >= end)
		return 0;
	OK(fcntl(fd, F_GETLK, &range));
	if (range.l_type == F_UNLCK)
		return 0;
	return count_locks(fd, start, range.l_start) + 1 +
	       count_locks(fd, range.l_start + range.l_len, end);
}

TEST(a_process_holds_one_lock_however_many_members_and_handles_it_has, .with = NAMED, ROOMY)
{
	struct peer owner;

	if (spawn(&owner)) {
		for (int i = 0; i < CROWD; i++)
			join();
		OK(nudge_bus_open("bus", NULL, &bus));
		ready(join());
		idle_until_killed();
	}
	EXPECT_EQ(count_locks(open("bus/segment", O_RDWR), 0, INT64_MAX), 1);
}

TEST(a_sweep_probes_each_process_once, .with = EVERY_BUS, ROOMY)
{
	gather_crowds();
	start_counting(SYSTEM_CALLS);
	OK(nudge_reap(bus, 0));

	long calls = stop_counting();

	EXPECT_THAT(calls, >=, PROCESSES);
	EXPECT_THAT(calls, <=, (PROCESSES + 2) * CALLS_PER_PROBE);
}

TEST(a_refused_join_probes_each_process_once, .with = EVERY_BUS, ROOMY)
{
	struct nudge_member *refused;

	gather_crowds();
	start_counting(SYSTEM_CALLS);
	EXPECT_EQ(nudge_join(bus, NULL, &refused), -EUSERS);
	EXPECT_THAT(stop_counting(), <=, (PROCESSES + 8) * CALLS_PER_PROBE);
}

TEST(reaping_a_process_takes_no_call_for_each_of_its_members, .with = EVERY_BUS, ROOMY)
{
	gather_crowds();

	pid_t pid = kill_peer(&crowds[0]);

	start_counting(SYSTEM_CALLS);
	EXPECT_EQ(nudge_reap(bus, pid), CROWD);
	EXPECT_THAT(stop_counting(), <, CROWD);
}

TEST(a_process_never_probes_itself, .with = EVERY_BUS, ROOMY)
{
	nudge_id late[CROWD];
	uint64_t barrier;

	for (int i = 0; i < CROWD; i++)
		own[i] = join();
	OK(nudge_barrier_start(own[0], 0, &barrier));
	start_counting(SYSTEM_CALLS);
	OK(nudge_reap(bus, 0));
	for (int i = 1; i < CROWD; i++) {
		EXPECT_EQ(nudge_barrier_test(own[0], barrier, late, CROWD), CROWD - i);
		OK(nudge_dispatch(own[i]));
	}
	EXPECT_THAT(stop_counting(), <=, CALLS_PER_PROBE);
}

/* Once a stalled member has used up the backlogs' memory, any dead member could be to blame. */
TEST(a_refused_publish_does_not_probe_everyone, .with = EVERY_BUS, ROOMY, .bus.max_payload = 1000,
     .bus.max_batch = 2000, .bus.backlog_size = MIB)
{
	gather_crowds();
	listening(own[1], "stalled");
	listening(own[2], "healthy");
	publish_until_refused(own[0], "stalled");
	while (publish_number(own[0], "healthy", 0, 0) == 0)
		expect_numbers(own[2], 0, 1);

	int64_t start = now();

	start_counting(SYSTEM_CALLS);
	for (int i = 0; i < REPEATS; i++)
		EXPECT_EQ(publish_number(own[0], "healthy", 0, 0), -EAGAIN);

	long calls = stop_counting();

	EXPECT_THAT(calls, <=, (REPEATS + looks_since(start) * PROCESSES) * CALLS_PER_PROBE);
}

TEST(a_living_members_prepared_batch_is_looked_at_once_an_interval, ROOMY)
{
	prepared_peer("a");
	for (int i = 0; i < CROWD; i++)
		own[i] = join();

	int64_t start = now();

	start_counting(SYSTEM_CALLS);
	for (int i = 0; i < 100 * REPEATS; i++) {
		OK(say(own[i % CROWD], "unheard", "text"));
		EXPECT_NO_MESSAGE(own[i % CROWD]);
	}

	long calls = stop_counting();

	EXPECT_THAT(calls, <=, looks_since(start) * CALLS_PER_PROBE);
}

/* A watch probes the new member, so each send comes just after that pid was found alive. */
TEST(a_probe_of_a_new_program_does_not_vouch_for_the_members_of_the_old, .with = NAMED, ROOMY)
{
	struct nudge_waitset *set = new_waitset(join());
	nudge_id *old = shared_memory(CROWD * sizeof *old), new;
	struct peer turncoat;
	int input[2];

	OK(pipe(input));
	if (spawn(&turncoat)) {
		for (int i = 0; i < CROWD; i++)
			old[i] = nudge_self(join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL)));
		EXPECT_EQ(dup2(input[0], STDIN_FILENO), STDIN_FILENO);
		ready(NULL);
		execl(PEER, PEER, "bus", "new", (char *)NULL);
		FAIL("cannot run %s", PEER);
	}
	POLL_UNTIL(nudge_find(bus, "new", &new) == 0);
	for (int i = 0; i < CROWD; i++) {
		OK(nudge_waitset_watch(set, new, NULL));
		EXPECT_EQ(nudge_send(bus, old[i], RELOAD), -ESRCH);
		OK(nudge_waitset_unwatch(set, new));
	}
	kill_peer(&turncoat);
}

/* The new program has no handler for the old member's signal, which would thus kill it. */
TEST(a_new_program_does_not_signal_itself_for_the_members_of_the_old, .with = NAMED)
{
	static const char command[] = "publish a 0 00\n";
	struct peer turncoat;

	write_file("input", command, strlen(command));
	if (spawn(&turncoat)) {
		listening(join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL, .signal = SIGUSR1)),
		          "a");
		EXPECT_EQ(dup2(open("input", O_RDONLY), STDIN_FILENO), STDIN_FILENO);
		EXPECT_EQ(dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO), STDOUT_FILENO);
		ready(NULL);
		execl(PEER, PEER, "bus", "new", (char *)NULL);
		FAIL("cannot run %s", PEER);
	}
	await_exit(&turncoat);
}

/* == A reaper that is lost on the way == */

static const struct {
	const char *name;
	bool dies;
} fates[] = {{"killed", true}, {"stopped", false}};

/* False once the reaper has finished in fewer than @calls system calls. */
static bool interrupt_reaper_after(int calls)
{
	struct nudge_member *cache = listening(join(), "a");
	struct peer writer, reaper, sleeper = sleeping_peer("a", NUDGE_CHANNEL);
	atomic_bool *finished = shared_memory(sizeof *finished);

	if (spawn(&writer)) {
		ready(with_prepared(join(), "a"));
		finish();
	}
	await_exit(&writer);
	if (spawn(&reaper)) {
		ready_to_be_traced(NULL);
		nudge_reap(bus, 0);
		*finished = true;
		finish();
	}
	trace_child(reaper.pid);
	while (calls-- && !*finished)
		trace_to_system_call(reaper.pid);

	bool interrupted = !*finished;

	if (fates[row].dies)
		kill_peer(&reaper);
	nudge_reap(bus, 0);
	EXPECT_GAP(cache, "a", writer.id);
	if (!fates[row].dies) {
		trace_release(reaper.pid);
		await_exit(&reaper);
	}
	await_exit(&sleeper);
	EXPECT_NO_MESSAGE(cache);
	leave(cache);
	nudge_reap(bus, 0);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
	return interrupted;
}

TEST(the_gap_of_a_prepared_batch_survives_its_reaper, .with = EVERY_BUS, EACH(fates))
{
	for (int calls = 1; interrupt_reaper_after(calls); calls++)
		continue;
}
