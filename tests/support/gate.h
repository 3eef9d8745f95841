/*
 * gate.h: a number in shared memory, at which processes and threads wait for each other.
 *
 * A gate needs no fd, so it works in a process that has closed them all or may open no more. It
 * has no lock, so a signal handler may use it, and a waiter may be killed or stopped.
 */
#ifndef SUPPORT_GATE_H
#define SUPPORT_GATE_H

struct gate;

/* A gate at step 0, which children that are forked later share. */
struct gate *gate_create(void);

/* Move to @step, or to the step after the present one, and let through those who wait for it. */
void gate_reach(struct gate *gate, int step);
void gate_advance(struct gate *gate);

/* Wait until the gate is at @step or beyond. */
void gate_await(struct gate *gate, int step);

/* End every process that waits at @gate, now or later: the step that it waits for will not come. */
void gate_abandon(struct gate *gate);

#endif
