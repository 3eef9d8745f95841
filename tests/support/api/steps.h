/*
 * steps.h: the processes and threads of a test take turns by numbered steps.
 * This is one gate (gate.h), which the runner makes anew for each case.
 */
#ifndef SUPPORT_API_STEPS_H
#define SUPPORT_API_STEPS_H

void reach(int step);
void reach_next_step(void);
void await_step(int step);

/* For the runner: start at step 0; and end whoever waits, because the case is decided. */
void steps_open(void);
void steps_abandon(void);

#endif
