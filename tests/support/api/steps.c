/* steps.c: the gate of the case that is running. */
#include "steps.h"

#include "support/gate.h"

static struct gate *steps;

void steps_open(void)
{
	steps = gate_create();
}

void steps_abandon(void)
{
	gate_abandon(steps);
}

void reach(int step)
{
	gate_reach(steps, step);
}

void reach_next_step(void)
{
	gate_advance(steps);
}

void await_step(int step)
{
	gate_await(steps, step);
}
