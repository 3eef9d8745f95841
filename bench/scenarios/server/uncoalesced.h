/*
 * uncoalesced.h: takes the coalescing out of the library, to measure what it saves.
 *
 * The compiler puts this in front of each source of lib/, so that lib/ itself needs no change.
 * Every wake-up then makes its system call, even for a member that is awake.
 */
#ifndef BENCH_UNCOALESCED_H
#define BENCH_UNCOALESCED_H

#include "bus/counters.h"
#include "latch/wake.h"

static inline int wake_always(struct nudge_bus *bus, nudge_id id)
{
	uint32_t word = sleep_load(slot_of(bus, id));

	if (sleep_state(word) != AWAKE)
		return nu_wake_sleeper(bus, id, word);
	int error = nu_wake_call(bus, id, sleep_latch(word));

	if (!error)
		counters_add_wake_call(slot_of(bus, id));
	return error;
}

#define wake_member wake_always

#endif
