/*
 * departures.h: telling the members that watch one that it has gone.
 *
 * A watcher sets its bit in BITMAP_WATCHERS, and in the `watchers` of each slot that it watches.
 * Those have only WATCHER_BITS, so two watchers may share one, and be woken for each other. Its
 * news is that the header's `departures` has advanced.
 *
 * [departure] A watcher sets its bits, then checks that the member is present. Whoever cleans the
 * slot has ended that presence, advances the count, then reads the bits. All are seq_cst, so one
 * of them sees the other.
 */
#ifndef NUDGE_REAP_DEPARTURES_H
#define NUDGE_REAP_DEPARTURES_H

#include "base/bitmap.h"
#include "bus/seat.h"

static inline uint64_t departures_count(const struct nudge_bus *bus)
{
	return LOAD(bus->header->departures, seq_cst); /* [sleep] [departure] */
}

/* Asks to be woken when @member goes. The caller must then check that it has not gone already. */
static inline void departures_watch(const struct seat *seat, nudge_id member)
{
	bitmap_set(seat->bus->bitmaps[BITMAP_WATCHERS], seat->index); /* [departure] */
	bitmap_set(slot_of(seat->bus, member)->watchers, seat->index % WATCHER_BITS);
}

static inline void departures_stop_watching(const struct seat *seat)
{
	bitmap_clear(seat->bus->bitmaps[BITMAP_WATCHERS], seat->index); /* [departure] */
}

/* Counts the departure from a @slot that the caller has made BUSY, and wakes its watchers. */
void nu_departures_tell(struct nudge_bus *bus, struct slot *slot);

#endif
