/*
 * crew.h: the processes of one trial, which set up, start together, and work until told to stop.
 * Each runs a function, its role, which looks like this and calls fatal() if a check fails:
 *
 *	set up; crew_ready(); while (!crew_stopping()) work; crew_done(); tear down;
 */
#ifndef BENCH_CREW_H
#define BENCH_CREW_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "scenario.h"

/* Keeps a shared field apart from others by two cache lines, which are fetched in pairs. */
#define OWN_LINE _Alignas(128)

/* Zeroed memory that the crew shares with the parent, until the trial ends. */
void *crew_memory(size_t size);

/* Start a process that calls @role with @index. */
void crew_add(void (*role)(int index), int index);

/* How long a trial took from the common start. */
struct crew_times {
	int64_t until_stop; /* the crew was told to stop */
	int64_t until_done; /* the last of them called crew_done() */
};

/* Let the crew work for --seconds, and wait until it has gone. If false, @outcome says why. */
bool crew_run(struct outcome *outcome, struct crew_times *times);

/* In a role: wait for the common start. */
void crew_ready(void);

/* In a role: wait until all have finished their work. */
void crew_done(void);

/* In a role: have the contender reported as skipped. @why is a string constant. */
_Noreturn void crew_skip(const char *why);

/* Only for crew_stopping(), which is inline because the measured loops call it. */
extern atomic_bool *crew_stop_flag;

/* In a role: whether the time is up. */
static inline bool crew_stopping(void)
{
	return atomic_load_explicit(crew_stop_flag, memory_order_relaxed);
}

#endif
