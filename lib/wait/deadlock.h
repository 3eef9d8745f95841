/*
 * deadlock.h: finding blocking calls that wait for each other.
 *
 * A member that blocks says in its slot's `waits_for` what it needs. That is 0 at other times.
 *
 *	      63     62                                        0
 *	| is barrier | a barrier's number, or the id of a reader |
 *
 * Two barriers' waiters serve each other, so every circle has a publisher in it, and that one gives
 * way. The words are relaxed: a circle counts only if it lasts, and then it is seen in time.
 */
#ifndef NUDGE_WAIT_DEADLOCK_H
#define NUDGE_WAIT_DEADLOCK_H

#include "bus/seat.h"
#include "os/clock.h"

/* Several probes long, so that a wait that is about to end, or a dead member, is not counted. */
#define DEADLOCK_PATIENCE (5 * PROBE_INTERVAL)

FIELD(WAITS_FOR, 0, 63);
FIELD(WAITS_FOR_BARRIER, FIELD_END(WAITS_FOR), 1);

static inline void deadlock_waits_for_reader(const struct seat *seat, nudge_id reader)
{
	STORE(seat->slot->waits_for, FIELD_PUT(reader, WAITS_FOR), relaxed);
}

static inline void deadlock_waits_for_barrier(const struct seat *seat, uint64_t barrier)
{
	STORE(seat->slot->waits_for, FIELD_PUT(barrier, WAITS_FOR) | FIELD_MASK(WAITS_FOR_BARRIER),
	      relaxed);
}

/* Every take comes here, so it writes only if it has to. Async-signal-safe. */
static inline void deadlock_waits_for_nothing(const struct seat *seat)
{
	if (unlikely(LOAD(seat->slot->waits_for, relaxed)))
		STORE(seat->slot->waits_for, 0, relaxed);
}

/*
 * Whether the member that a publish is @held_by has been waiting for the publisher, directly or
 * not, for DEADLOCK_PATIENCE. The caller starts @since at 0 and keeps it between calls: it is when
 * the circle was first seen.
 */
bool nu_deadlock_found(const struct seat *seat, nudge_id held_by, int64_t *since);

#endif
