/* SPDX-License-Identifier: MIT */
/* chaos.h: the workers of the chaos run. */
#ifndef CHAOS_H
#define CHAOS_H

#include "duties.h"

#define WORKERS 12 /* the witness is one */

/* Is the bus at `bus_path`? Otherwise it is anonymous. */
extern bool named;

struct nudge_bus_options small_bus_options(void);

/* Create `bus`, or if it is named and there already, get a handle of one's own. */
void open_small_bus(void);

/* Make a named bus in a race, check it and remove it. */
void race_creators(uint64_t *rng);

/* As a process or a thread, work at post @number until told to quit. */
void work(int number, uint64_t seed);

/* Have a worker that is done do @actions more. */
void assign(int number, int actions);

/* Has every worker joined, done its work and got all that was sent to it? */
bool all_workers_are_done(void);

#endif
