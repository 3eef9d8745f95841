/*
 * crew.c: starts and stops a trial's processes together.
 * A gate is a pipe that nobody reads: one byte opens it for all, and waiting at it costs no CPU.
 * No process ends before the last gate opens, so one that does has failed.
 */
#include "crew.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "children.h"
#include "common/clock.h"
#include "fatal.h"
#include "options.h"

#define MAX_CREW 2048
#define ARENA_SIZE ((size_t)16 << 20)

/* How far the crew has come. The parent writes `stop`, and the crew all the rest. */
struct progress {
	OWN_LINE atomic_bool stop;
	OWN_LINE atomic_int ready; /* how many have called crew_ready() */
	atomic_int done;           /* how many have called crew_done() */
	int64_t done_at;           /* written by the last to be done */
	const char *_Atomic skipped;
};

atomic_bool *crew_stop_flag;

static char *arena; /* the trial's shared memory, or NULL between trials */
static size_t arena_used;
static struct progress *progress;
static int start_gate[2], end_gate[2];
static pid_t crew[MAX_CREW];
static int *crew_size; /* shared, since a process does not know how many are forked after it */

static void tear_down(void)
{
	for (int end = 0; end < 2; end++) {
		close(start_gate[end]);
		close(end_gate[end]);
	}
	munmap(arena, ARENA_SIZE);
	arena = NULL;
}

static void *arena_take(size_t size)
{
	const size_t line = _Alignof(struct progress);
	void *memory = arena + arena_used;

	arena_used += (size + line - 1) / line * line;
	if (arena_used > ARENA_SIZE)
		fatal("out of shared memory");
	return memory;
}

static void set_up_once(void)
{
	if (arena)
		return;
	arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED || pipe(start_gate) != 0 || pipe(end_gate) != 0)
		fatal_errno("cannot set up a trial");
	arena_used = 0;
	progress = arena_take(sizeof *progress);
	crew_size = arena_take(sizeof *crew_size);
	crew_stop_flag = &progress->stop;
	children_on_stop(tear_down);
}

void *crew_memory(size_t size)
{
	set_up_once();
	return arena_take(size);
}

void crew_add(void (*role)(int index), int index)
{
	set_up_once();
	if (*crew_size == MAX_CREW)
		fatal("more than %d processes", MAX_CREW);

	pid_t pid = children_fork(SIGKILL);
	if (pid == 0) {
		role(index);
		exit(EXIT_SUCCESS);
	}
	crew[(*crew_size)++] = pid;
}

static void open_gate(const int gate[2])
{
	if (write(gate[1], "", 1) != 1)
		fatal_errno("write");
}

static void wait_at_gate(const int gate[2])
{
	while (poll(&(struct pollfd){.fd = gate[0], .events = POLLIN}, 1, -1) != 1)
		continue;
}

void crew_ready(void)
{
	progress->ready++;
	wait_at_gate(start_gate);
}

void crew_done(void)
{
	if (++progress->done == *crew_size)
		progress->done_at = now();
	wait_at_gate(end_gate);
}

void crew_skip(const char *why)
{
	progress->skipped = why;
	_exit(EXIT_SUCCESS);
}

/* Wait until @count has reached the size of the crew. Return: NULL, or what went wrong. */
static const char *await_all(const atomic_int *count, const char *if_stuck)
{
	int64_t deadline = now() + STUCK_AFTER;

	while (*count < *crew_size) {
		children_sleep(5 * MILLISECOND);
		if (children_any_ended())
			return "a process failed";
		if (now() > deadline)
			return if_stuck;
	}
	return NULL;
}

/* Return: NULL, or what went wrong. */
static const char *await_exits(void)
{
	int64_t deadline = now() + STUCK_AFTER;

	for (int i = 0; i < *crew_size; i++) {
		while (children_status(crew[i]) < 0 && now() < deadline)
			children_sleep(MILLISECOND);
		if (children_status(crew[i]) != EXIT_SUCCESS)
			return "a process did not end cleanly";
	}
	return NULL;
}

/* Take the crew through ready, working, done and gone. Return: NULL, or what went wrong. */
static const char *run_phases(struct crew_times *times)
{
	const char *failure = await_all(&progress->ready, "a process never became ready");
	if (failure)
		return failure;

	int64_t start = now(), end = start + options.duration;
	open_gate(start_gate);
	for (int64_t time = start; time < end && !children_any_ended(); time = now())
		children_sleep(end - time);
	progress->stop = true;
	times->until_stop = now() - start;

	failure = await_all(&progress->done, "something that was sent never arrived");
	if (failure)
		return failure;
	open_gate(end_gate);
	failure = await_exits();
	times->until_done = progress->done_at - start;
	return failure;
}

bool crew_run(struct outcome *outcome, struct crew_times *times)
{
	const char *failure = run_phases(times);

	if (progress->skipped)
		outcome->skipped = progress->skipped;
	else
		outcome->failed = failure;
	return failure == NULL;
}
