/*
 * wake.h: waking a member for which the caller has just left news.
 * All of this is async-signal-safe, and keeps errno.
 */
#ifndef NUDGE_LATCH_WAKE_H
#define NUDGE_LATCH_WAKE_H

#include "bus/slot.h"
#include "latch/sleep.h"

/* Makes the system call of the latch @kind for member @id, whatever its sleep word says. */
int nu_wake_call(struct nudge_bus *bus, nudge_id id, uint32_t kind);

/* Wakes @id, whose sleep word the caller has read as @word, and not AWAKE. */
int nu_wake_sleeper(struct nudge_bus *bus, nudge_id id, uint32_t word);

/* Wakes @id, whose slot the caller has just claimed, so that if it lives it sees its eviction. */
void nu_wake_evicted(struct nudge_bus *bus, nudge_id id);

/*
 * Wakes @id, which the caller has seen present. This test is what coalesces many sends into one
 * wake-up: a member that is awake, or has been woken already, costs one load.
 */
static inline int wake_member(struct nudge_bus *bus, nudge_id id)
{
	uint32_t word = sleep_load(slot_of(bus, id));

	return likely(sleep_state(word) == AWAKE) ? 0 : nu_wake_sleeper(bus, id, word);
}

#endif
