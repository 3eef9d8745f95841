/*
 * waiters.h: the two reasons that are posted to whoever has asked for them. NUDGE_ROOM says that a
 * refused publish may succeed now, and NUDGE_ACKED that a barrier may have passed.
 *
 * A waiter asks by setting its bit in a bitmap, and is posted the reason until it takes it.
 *
 * [waiters] A waiter sets its bit, then tests its condition again. Whoever meets the condition
 * does so, then reads the bits. All are seq_cst, so one of them sees the other.
 */
#ifndef NUDGE_REASON_WAITERS_H
#define NUDGE_REASON_WAITERS_H

#include "base/bitmap.h"
#include "bus/seat.h"

/* The bitmap of the waiters for @reason, which must be NUDGE_ROOM or NUDGE_ACKED. */
static inline shared64 *waiters_for(const struct nudge_bus *bus, uint64_t reason)
{
	return bus->bitmaps[reason == NUDGE_ROOM ? BITMAP_ROOM : BITMAP_ACKED];
}

/* Posts @reason to all its waiters, and ignores a wake-up that fails. Async-signal-safe. */
void nu_waiters_post(struct nudge_bus *bus, uint64_t reason);

/* Posts @reasons, or with 0 only wakes, to the members that have @bits in a bitmap's @word. */
void nu_waiters_post_to(struct nudge_bus *bus, uint32_t word, uint64_t bits, uint64_t reasons);

/* The member has @taken these reasons, so it stops waiting for them. Its retry asks again. */
static inline void waiters_note_taken(const struct seat *seat, uint64_t taken)
{
	if (unlikely(taken & NUDGE_ROOM))
		bitmap_clear(waiters_for(seat->bus, NUDGE_ROOM), seat->index); /* [waiters] */
	if (unlikely(taken & NUDGE_ACKED))
		bitmap_clear(waiters_for(seat->bus, NUDGE_ACKED), seat->index); /* [waiters] */
}

#endif
