/* SPDX-License-Identifier: MIT */
/*
 * trial.h: one trial of the single-step test. On a fresh bus, a victim is halted at one point of a
 * scenario's call and meets its fate. The survivors must then find every promise kept.
 */
#ifndef TRIAL_H
#define TRIAL_H

#include "scenario.h"
#include "stepper.h"

/* What happens to the victim. To wrap the log is to publish more than it holds. */
enum fate {
	KILL_THEN_REAP,
	KILL_THEN_WRAP, /* nobody is told of the death until the end */
	STOP_BRIEFLY,   /* the others make one move, since more could hide a lost wake-up */
	STOP_THEN_WRAP, /* they make that move, and then wrap the log */
	STOP_AND_WRAP_FIRST,
	FATES,
	REHEARSE = FATES /* record the call's path, and stop briefly at its end */
};

/* What trials tell the process that runs them, in shared memory. */
struct findings {
	struct path path;
	unsigned stranded;      /* trials that left the sleeper asleep with MARK pending */
	unsigned needless_gaps; /* see gap_checker.h */
	void *segment;          /* the bus's address in the victim */
};

/* In a process of its own, which it ends: with 0 if every promise was kept. */
_Noreturn void run_trial(const struct scenario *what, const struct manner *how, enum fate fate,
                         int point, struct findings *findings);

#endif
