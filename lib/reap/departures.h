/*
 * departures.h: telling a member's watchers that it has gone.
 *
 * A watcher sets its bit in BITMAP_WATCHERS, and in the `watchers` of each slot that it watches.
 * A slot has only WATCHER_BITS, so two watchers may share a bit, and be woken for each other. A
 * watcher's news is that the header's `departures` has advanced.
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

/* Asks to be woken when @member goes. The caller checks that it is present, before and after. */
static inline void departures_watch(const struct seat *seat, nudge_id member)
{
	bitmap_set(seat->bus->bitmaps[BITMAP_WATCHERS], seat->index); /* [departure] */
	bitmap_set(slot_of(seat->bus, member)->watchers, seat->index % WATCHER_BITS);
}

/* Ends all of its watches. Its bits in the slots stay, but count only with this one. */
static inline void departures_stop_watching(const struct seat *seat)
{
	bitmap_clear(seat->bus->bitmaps[BITMAP_WATCHERS], seat->index); /* [departure] */
}

/* Counts the departure from a @slot that the caller has made BUSY, and wakes its watchers. */
void nu_departures_tell(struct nudge_bus *bus, struct slot *slot);

#endif
