/* deadlock.c: following the waits from a publish or a put, to see whether they lead back to it. */
#include "wait/deadlock.h"

#include "barrier/acks.h"
#include "channel/behind.h"

enum circle {
	NO_CIRCLE,
	CIRCLE,
	UNSETTLED /* somebody on the way has been told to try again, and has not yet */
};

static bool is_late(const struct seat *seat, uint64_t barrier)
{
	return !(seat->flags & NUDGE_MEMBER_NO_BARRIER) && acks_latest(seat) < barrier;
}

static enum circle follow_waits(const struct seat *seat, enum need ours, nudge_id next)
{
	/* The steps are counted, since the waits may lead into a circle that we are not part of. */
	for (uint32_t steps = bus_slots_used(seat->bus); steps && next != seat->id; steps--) {
		struct slot *slot = next ? slot_find(seat->bus, next) : NULL;
		uint64_t waits_for = slot ? LOAD(slot->waits_for, relaxed) : 0;

		if (!waits_for)
			return NO_CIRCLE;
		/*
		 * The barrier's other late members need not be followed. Of those in a circle, the
		 * one that has acknowledged least is late for all its barriers, and so finds it.
		 */
		if (FIELD_GET(waits_for, WAITS_NEED) == NEEDS_BARRIER)
			return is_late(seat, FIELD_GET(waits_for, WAITS_FOR)) ? CIRCLE : NO_CIRCLE;
		/* A put whose member is behind gives way by itself, so that no reply has to. */
		if (FIELD_GET(waits_for, WAITS_NEED) == NEEDS_WORKER && ours == NEEDS_READER &&
		    behind_is_marked(slot))
			return NO_CIRCLE;
		if (LOAD(*slot_pending(slot, next), relaxed) & NUDGE_ROOM)
			return UNSETTLED;
		next = FIELD_GET(waits_for, WAITS_FOR);
	}
	return next == seat->id ? CIRCLE : NO_CIRCLE;
}

bool nu_deadlock_leads_back(const struct seat *seat, nudge_id worker)
{
	return follow_waits(seat, NEEDS_WORKER, worker) != NO_CIRCLE;
}

bool nu_deadlock_found(const struct seat *seat, enum need need, nudge_id held_by, int64_t *since)
{
	enum circle circle = follow_waits(seat, need, held_by);

	/* UNSETTLED leaves @since alone: it neither starts the clock nor resets it. */
	if (circle == NO_CIRCLE)
		*since = 0;
	else if (circle == CIRCLE && !*since)
		*since = clock_now();
	return circle == CIRCLE && clock_now() - *since >= DEADLOCK_PATIENCE;
}
