/*
 * deadlock.h: finding blocking calls that wait for each other.
 *
 * A member that blocks says in its slot's `waits_for` what it needs. That is 0 at other times,
 * except that a call that was cancelled or jumped out of leaves it until reasons are next taken.
 *
 *	63  62 61                                   0
 *	| need | a member's id, or a barrier's number |
 *
 * Two barriers' waiters serve each other, so every circle has a publish or a put in it, and one of
 * those gives way, with -EDEADLK. The words are relaxed: a circle counts only if it lasts, and then
 * it is seen in time.
 */
#ifndef NUDGE_WAIT_DEADLOCK_H
#define NUDGE_WAIT_DEADLOCK_H

#include "bus/seat.h"
#include "os/clock.h"

/* Several probes long, so that a wait that is about to end, or a dead member, is not counted. */
#define DEADLOCK_PATIENCE (5 * PROBE_INTERVAL)

FIELD(WAITS_FOR, 0, 62);
FIELD(WAITS_NEED, FIELD_END(WAITS_FOR), 2);

/* The id is 0 if no one member is in the way. */
enum need {
	NEEDS_READER = 1, /* a publish, for the member that is behind */
	NEEDS_WORKER,     /* a put, for one of the workers that could make room */
	NEEDS_BARRIER
};

static inline void deadlock_waits_for(const struct seat *seat, enum need need, uint64_t which)
{
	STORE(seat->slot->waits_for, FIELD_PUT(need, WAITS_NEED) | FIELD_PUT(which, WAITS_FOR),
	      relaxed);
}

/* Every take comes here, so it writes only if it has to. Async-signal-safe. */
static inline void deadlock_waits_for_nothing(const struct seat *seat)
{
	if (unlikely(LOAD(seat->slot->waits_for, relaxed)))
		STORE(seat->slot->waits_for, 0, relaxed);
}

/* Where a member's waits end, from the most hopeful to the least. */
enum lead {
	LEADS_OUT,       /* at somebody who is not blocked, or will give way */
	LEADS_ELSEWHERE, /* at a barrier or in a circle that does not wait for the caller */
	LEADS_BACK,      /* at the caller */
	IS_CALLER
};

/* Follows the waits of a @worker, for a put that has to choose one. */
enum lead nu_deadlock_lead_of(const struct seat *seat, nudge_id worker);

/*
 * Whether the member that a publish or put is @held_by, if any, has been waiting for the caller,
 * directly or not, for DEADLOCK_PATIENCE. The caller starts @since at 0 and keeps it between calls:
 * it is when the circle was first seen.
 */
bool nu_deadlock_found(const struct seat *seat, enum need need, nudge_id held_by, int64_t *since);

#endif
