/* deadlock.c: following the waits from a publish or a put, to see whether they lead back to it. */
#include "wait/deadlock.h"

#include "barrier/acks.h"
#include "channel/behind.h"

static bool is_late(const struct seat *seat, uint64_t barrier)
{
	return !(seat->flags & NUDGE_MEMBER_NO_BARRIER) && acks_latest(seat) < barrier;
}

/* Sets @unsettled if somebody on the way has been told to try again, and has not yet. */
static enum lead follow_waits(const struct seat *seat, enum need ours, nudge_id next,
                              bool *unsettled)
{
	/* The steps are counted, since the waits may lead into a circle that we are not part of. */
	for (uint32_t steps = bus_slots_used(seat->bus); steps && next != seat->id; steps--) {
		struct slot *slot = next ? slot_find(seat->bus, next) : NULL;
		uint64_t waits_for = slot ? LOAD(slot->waits_for, relaxed) : 0;
		uint64_t theirs = FIELD_GET(waits_for, WAITS_NEED);

		if (!waits_for)
			return LEADS_OUT;
		/*
		 * The barrier's other late members need not be followed. Of those in a circle, the
		 * one that has acknowledged least is late for all its barriers, and so finds it.
		 */
		if (theirs == NEEDS_BARRIER)
			return is_late(seat, FIELD_GET(waits_for, WAITS_FOR)) ? LEADS_BACK
			                                                      : LEADS_ELSEWHERE;
		/* A put whose member is behind gives way by itself, so that no reply has to. */
		if (theirs == NEEDS_WORKER && ours == NEEDS_READER && behind_is_marked(slot))
			return LEADS_OUT;
		if (LOAD(*slot_pending(slot, next), relaxed) & NUDGE_ROOM)
			*unsettled = true;
		next = FIELD_GET(waits_for, WAITS_FOR);
	}
	return next == seat->id ? LEADS_BACK : LEADS_ELSEWHERE;
}

enum lead nu_deadlock_lead_of(const struct seat *seat, nudge_id worker)
{
	bool unsettled;

	return worker == seat->id ? IS_CALLER
	                          : follow_waits(seat, NEEDS_WORKER, worker, &unsettled);
}

bool nu_deadlock_found(const struct seat *seat, enum need need, nudge_id held_by, int64_t *since)
{
	bool unsettled = false;

	if (follow_waits(seat, need, held_by, &unsettled) != LEADS_BACK) {
		*since = 0;
		return false;
	}
	if (unsettled) /* this neither starts the clock nor resets it */
		return false;
	if (!*since)
		*since = clock_now();
	return clock_now() - *since >= DEADLOCK_PATIENCE;
}
