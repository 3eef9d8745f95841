/* SPDX-License-Identifier: MIT */
/*
 * stepper.h: halts a child before any chosen instruction of a call. Linux on x86-64.
 *
 * A rehearsal single-steps the call and records its path: one point for each instruction that it
 * runs. Stepping from the start again for each point would take quadratic time. So later children,
 * which are forked from the same state and take the same path, are run there from breakpoint to
 * breakpoint. The child must already be traced: see support/trace.h.
 *
 * A process that the child wakes could change that path by being quick or slow. So both ways of
 * running it halt after each system call, and have `settle` wait until the others sleep again.
 */
#ifndef STEPPER_H
#define STEPPER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_POINTS 200000

struct point {
	uintptr_t address;
	int previous; /* the latest earlier point at this address, or -1 */
	bool visible; /* the instruction touches the segment or calls the kernel */
	bool follows_system_call;
};

/* The last point is after the call, or is the system call in which it goes to sleep. */
struct path {
	int length;
	struct point points[MAX_POINTS];
};

/* In the child: halt, and then make @call. */
void call_in_steps(void (*call)(void));

/* Run @child until it halts there, at point 0. */
void run_to_call(pid_t child);

/*
 * Run @child from there to the last point, and fill in @path. Call once in a process.
 * @segment is the bus's memory in the child, or NULL if the call itself maps it.
 */
void rehearse(pid_t child, void *segment, size_t size, struct path *path, void (*settle)(void));

/* Run @child from point 0 up to the instruction at @point, and leave it halted. */
void run_to_point(pid_t child, const struct path *path, int point, void (*settle)(void));

#endif
