/*
 * crew.c: starts and stops a trial's processes together.
 * A gate is a pipe that nobody reads: one byte opens it for all, and waiting at it costs no CPU.
 * No process ends before the last gate opens, so one that does has failed.
 */
#include "crew.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "children.h"
#include "clock.h"
#include "options.h"

#define MAX_CREW 2048
#define ARENA_SIZE ((size_t)16 << 20)

struct board {
	OWN_LINE atomic_bool stop;
	OWN_LINE atomic_int ready;
	atomic_int done;
	int64_t done_at; /* written by the last to be done */
	const char *_Atomic skipped;
};

atomic_bool *crew_stop_flag;

static char *arena;
static size_t arena_used;
static struct board *board;
static int start_gate[2], end_gate[2];
static pid_t crew[MAX_CREW];
static int *crew_size; /* shared, as the early members do not know how many follow */

static void disband(void)
{
	for (int end = 0; end < 2; end++) {
		close(start_gate[end]);
		close(end_gate[end]);
	}
	munmap(arena, ARENA_SIZE);
	arena = NULL;
}

static void *carve(size_t size)
{
	const size_t line = _Alignof(struct board);
	void *memory = arena + arena_used;

	arena_used += (size + line - 1) / line * line;
	if (arena_used > ARENA_SIZE)
		errx(EXIT_FAILURE, "out of shared memory");
	return memory;
}

static void assemble(void)
{
	if (arena)
		return;
	arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED || pipe(start_gate) != 0 || pipe(end_gate) != 0)
		err(EXIT_FAILURE, "cannot set up a trial");
	arena_used = 0;
	board = carve(sizeof *board);
	crew_size = carve(sizeof *crew_size);
	crew_stop_flag = &board->stop;
	after_children(disband);
}

void *crew_memory(size_t size)
{
	assemble();
	return carve(size);
}

void crew_add(void (*role)(int index), int index)
{
	assemble();
	if (*crew_size == MAX_CREW)
		errx(EXIT_FAILURE, "more than %d processes", MAX_CREW);

	pid_t pid = child_fork(SIGKILL);
	if (pid == 0) {
		role(index);
		exit(EXIT_SUCCESS);
	}
	crew[(*crew_size)++] = pid;
}

static void open_gate(const int gate[2])
{
	if (write(gate[1], "", 1) != 1)
		err(EXIT_FAILURE, "write");
}

static void wait_at_gate(const int gate[2])
{
	while (poll(&(struct pollfd){.fd = gate[0], .events = POLLIN}, 1, -1) != 1)
		continue;
}

void crew_ready(void)
{
	board->ready++;
	wait_at_gate(start_gate);
}

void crew_done(void)
{
	if (++board->done == *crew_size)
		board->done_at = now();
	wait_at_gate(end_gate);
}

void crew_skip(const char *why)
{
	board->skipped = why;
	_exit(EXIT_SUCCESS);
}

/* Waits until the whole crew is in @count. Return: NULL, or what went wrong. */
static const char *await_all(const atomic_int *count, const char *if_stuck)
{
	int64_t deadline = now() + PATIENCE;

	while (*count < *crew_size) {
		nap(5 * MILLISECOND);
		if (children_lost())
			return "a process failed";
		if (now() > deadline)
			return if_stuck;
	}
	return NULL;
}

static const char *await_exits(void)
{
	int64_t deadline = now() + PATIENCE;

	for (int i = 0; i < *crew_size; i++) {
		while (child_status(crew[i]) < 0 && now() < deadline)
			nap(MILLISECOND);
		if (child_status(crew[i]) != EXIT_SUCCESS)
			return "a process did not end cleanly";
	}
	return NULL;
}

static const char *conduct(struct span *span)
{
	const char *trouble = await_all(&board->ready, "a process never became ready");
	if (trouble)
		return trouble;

	int64_t start = now(), end = start + (int64_t)(common.seconds * SECOND);
	open_gate(start_gate);
	for (int64_t time = start; time < end && !children_lost(); time = now())
		nap(end - time);
	board->stop = true;
	span->until_stop = now() - start;

	trouble = await_all(&board->done, "something that was sent never arrived");
	if (trouble)
		return trouble;
	open_gate(end_gate);
	trouble = await_exits();
	span->until_done = board->done_at - start;
	return trouble;
}

bool crew_run(struct outcome *outcome, struct span *span)
{
	const char *trouble = conduct(span);

	if (board->skipped)
		outcome->skipped = board->skipped;
	else
		outcome->failed = trouble;
	return trouble == NULL;
}
