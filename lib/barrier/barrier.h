/*
 * barrier.h: the start of a barrier, and how it reaches a member together with its reasons.
 *
 * Barriers are numbered. A member acknowledges one number, which stands for all up to it, so it
 * must have the reasons of every one of those.
 *
 * [barrier] A starter sets its reasons, increments the header's number, then posts NUDGE_BARRIER. A
 * member that takes NUDGE_BARRIER reads that number, then takes again. All are seq_cst, so it then
 * has the reasons of every barrier up to that number.
 */
#ifndef NUDGE_BARRIER_BARRIER_H
#define NUDGE_BARRIER_BARRIER_H

#include "barrier/acks.h"
#include "reason/pending.h"

static inline uint64_t barrier_latest(const struct nudge_bus *bus)
{
	return LOAD(bus->header->barrier, seq_cst); /* [barrier] */
}

/* Whether barriers wait for the member in @slot. */
static inline bool barrier_includes(struct slot *slot)
{
	/* [slot] Acquire: if these are a later owner's, we also see all that the last one wrote. */
	return !(LOAD(slot->flags, acquire) & NUDGE_MEMBER_NO_BARRIER);
}

/*
 * The first step: sets @reasons for every other member, and returns the new barrier's number. It
 * also notes the log's end, up to which a member must read before its dispatch acknowledges.
 */
uint64_t nu_barrier_begin(const struct seat *seat, uint64_t reasons);

/*
 * The second: posts NUDGE_BARRIER, to the starter too unless that has acknowledged its own barrier
 * in between. Returns how many members could not be woken.
 */
int nu_barrier_post(const struct seat *seat, bool starter_has_acked);

/*
 * Takes the pending reasons, with those of every barrier up to the one that it puts in @barrier.
 * That is 0 if no NUDGE_BARRIER came. Async-signal-safe.
 */
static inline uint64_t barrier_take_reasons(const struct seat *seat, uint64_t *barrier)
{
	uint64_t reasons = pending_take(seat);

	*barrier = 0;
	for (uint64_t latest = reasons; unlikely(latest & NUDGE_BARRIER); reasons |= latest) {
		*barrier = barrier_latest(seat->bus);
		latest = pending_take(seat);
	}
	/* A slow starter's NUDGE_BARRIER can arrive after a later one has covered it. */
	return *barrier > acks_latest(seat) ? reasons : reasons & ~NUDGE_BARRIER;
}

#endif
