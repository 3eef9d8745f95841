/* children.h: every process that the benchmark starts, and the promise that none outlives it. */
#ifndef BENCH_CHILDREN_H
#define BENCH_CHILDREN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/clock.h"

/* How long anything but the measurement itself may take before it counts as stuck. */
#define STUCK_AFTER (60 * SECOND)

/* From here on, exit() and the signals that end a program stop the children first. */
void children_init(void);

/* Call @cleanup after the next children_stop(), which is at the end of the trial or sooner. */
void children_on_stop(void (*cleanup)(void));

/* Call @cleanup when the program ends, after the children and in the parent alone. */
void children_on_exit(void (*cleanup)(void));

/* As fork(), but cannot fail. The child will be ended by @stop_signal. */
pid_t children_fork(int stop_signal);

/*
 * Have the calling child ended by @stop_signal if the parent is killed. children_fork() does this,
 * but the kernel forgets it when a child changes its user.
 */
void children_bind_to_parent(int stop_signal);

/* Return: the exit status of child @pid, 128 + the signal that killed it, or -1 if it lives. */
int children_status(pid_t pid);

/* Whether any child has ended since children_stop(). */
bool children_any_ended(void);

/* End and reap all children. */
void children_stop(void);

/* The parent's only way to wait. Sleeps for at most @time; an interrupt ends the program. */
void children_sleep(int64_t time);

#endif
