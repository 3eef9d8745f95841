/* children.h: every process that the benchmark starts, and the promise that none outlives it. */
#ifndef BENCH_CHILDREN_H
#define BENCH_CHILDREN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* How long anything but the measurement itself may take before it counts as stuck. */
#define PATIENCE (60 * SECOND)

/* From here on, exit() and the signals that end a program stop the children first. */
void children_init(void);

/* Call @tidy once the children have been stopped, whether by children_stop() or at the end. */
void after_children(void (*tidy)(void));

/* Call @tidy at the end, after the children and in this process alone. */
void at_end(void (*tidy)(void));

/* As fork(), but cannot fail. The child will be ended by @stop_signal. */
pid_t child_fork(int stop_signal);

/* For a child that changes its user, which makes the kernel forget whom it should die with. */
void child_bind_to_parent(int stop_signal);

/* Return: the exit status of child @pid, 128 + the signal that killed it, or -1 if it lives. */
int child_status(pid_t pid);

/* Whether any child has ended since children_stop(). */
bool children_lost(void);

/* End and reap all children. */
void children_stop(void);

/* The parent's only way to wait. Sleeps for at most @time; an interrupt ends the program. */
void nap(int64_t time);

#endif
