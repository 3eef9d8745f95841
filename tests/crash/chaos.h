/* SPDX-License-Identifier: MIT */
/* chaos.h: the workers of the chaos run. */
#ifndef CHAOS_H
#define CHAOS_H

#include "duties.h"

#define WORKERS 12 /* the witness is one */

/* Make the bus and the board. */
void open_small_bus(void);

/* As a process or a thread, work at post @number until told to quit. */
void work(int number, uint64_t seed);

/* Have a worker that is done do @deeds more. */
void assign(int number, int deeds);

/* Has every worker joined, done its work and got all that was sent to it? */
bool all_workers_are_done(void);

#endif
