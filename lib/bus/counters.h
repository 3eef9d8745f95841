/*
 * counters.h: the writes that are made only for nudge_stats_read().
 *
 * They are all relaxed, and nothing else depends on them. A slot's counters outlive its owners, so
 * the sums over all slots only grow.
 */
#ifndef NUDGE_BUS_COUNTERS_H
#define NUDGE_BUS_COUNTERS_H

#include "bus/seat.h"

/* Only the slot's owner writes these, so no read-modify-write is needed. */
static inline void counters_add(const struct seat *seat, enum counter counter, uint64_t n)
{
	shared64 *word = &seat->slot->counters[counter];

	STORE(*word, LOAD(*word, relaxed) + n, relaxed);
}

/* A sender need not be a member, so a wake-up's system call is counted in the slot that it woke. */
static inline void counters_add_wake_call(struct slot *woken)
{
	FETCH_ADD(woken->wake_calls, 1, relaxed);
}

/* Only the woken member can tell whether a wake-up was necessary, so this leaves it a note. */
static inline void counters_note_publish_woke(struct slot *woken)
{
	STORE(woken->woken_by_publish, 1, relaxed);
}

/* Clears that note, and returns whether a publisher has woken the member since the last call. */
static inline bool counters_clear_publish_woke(const struct seat *seat)
{
	if (!LOAD(seat->slot->woken_by_publish, relaxed))
		return false;
	STORE(seat->slot->woken_by_publish, 0, relaxed);
	return true;
}

#endif
