/*
 * pending.h: a slot's pending mask, which has a bit for each reason that is yet to be taken.
 *
 * Anyone may set a bit, and only the owner clears one. NUDGE_CHANNEL is never stored here: it is
 * worked out from the cursor. All of this is async-signal-safe.
 *
 * [data] A sender writes its data, fences, then reads the mask, and writes nothing if its bits are
 * set already. The owner empties the mask, fences, then reads the data. So either the sender finds
 * its bits gone and sets them again, or the owner sees the data.
 */
#ifndef NUDGE_REASON_PENDING_H
#define NUDGE_REASON_PENDING_H

#include "bus/seat.h"
#include "latch/wake.h"
#include "os/cpu.h"

#define ANY_REASON UINT64_MAX

/* Whether the @reasons are all the application's, which are the only ones that it may send. */
static inline bool pending_are_apps(uint64_t reasons)
{
	return !(reasons & ~NUDGE_APP_REASONS);
}

/* Sets @reasons for @id, which the caller has seen present, without waking it. */
static inline void pending_set(struct nudge_bus *bus, nudge_id id, uint64_t reasons)
{
	FETCH_OR(*slot_pending(slot_of(bus, id), id), reasons, seq_cst); /* [sleep] */
}

/* pending_set(), then a wake-up, whose error it returns. With @reasons 0 it only wakes. */
static inline int pending_post(struct nudge_bus *bus, nudge_id id, uint64_t reasons)
{
	shared64 *mask = slot_pending(slot_of(bus, id), id);

	/* Looking first lets the senders of a storm share the cache line, instead of fighting. */
	if (unlikely((LOAD(*mask, seq_cst) & reasons) != reasons)) /* [data] */
		FETCH_OR(*mask, reasons, seq_cst);                 /* [sleep] */
	/* Wake even if the bits were set already: their sender may have died before its wake-up. */
	return wake_member(bus, id);
}

/* == The owner's side == */

static inline uint64_t pending_peek(const struct seat *seat)
{
	return LOAD(*seat->pending, seq_cst); /* [sleep] */
}

/* Empties the mask, and returns what it had. */
static inline uint64_t pending_take(const struct seat *seat)
{
	if (!LOAD(*seat->pending, seq_cst)) /* [sleep] */
		return 0;
	uint64_t reasons = EXCHANGE(*seat->pending, 0, seq_cst);

	cpu_fence(); /* [data] */
	return reasons;
}

/* Takes just the library's own @reason, which stands for no data. Returns whether it was set. */
static inline bool pending_take_one(const struct seat *seat, uint64_t reason)
{
	return FETCH_AND(*seat->pending, ~reason, seq_cst) & reason; /* [waiters] */
}

/* Makes @reasons that were taken pending again, with no wake-up. */
static inline void pending_put_back(const struct seat *seat, uint64_t reasons)
{
	if (reasons & ~NUDGE_CHANNEL)
		FETCH_OR(*seat->pending, reasons & ~NUDGE_CHANNEL, seq_cst); /* [sleep] */
}

#endif
