/*
 * roster.h: the members that one member has found alive in this tick. A probe is a system call, and
 * a busy queue would ask about the same few workers for every job.
 */
#ifndef NUDGE_JOB_ROSTER_H
#define NUDGE_JOB_ROSTER_H

#include "bus/seat.h"

#define ROSTER_SIZE 32

struct roster {
	const struct seat *seat;
	uint64_t tick;
	nudge_id alive[ROSTER_SIZE]; /* by slot, wrapped round: a clash costs another probe */
};

/* Returns clock_tick(), and forgets what was found in an earlier one. */
uint64_t nu_roster_tick(struct roster *roster);

/*
 * Whether @id, which may be any number, has left or died. It reaps one that has died. Any other,
 * even if its probe fails, counts as alive until nu_roster_tick() finds a new tick.
 */
bool nu_roster_is_gone(struct roster *roster, nudge_id id);

#endif
