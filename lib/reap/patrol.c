/*
 * patrol.c: who patrols, and when.
 *
 * Whoever writes the current tick in the header's word makes that tick's patrol. `needed` stays set
 * while it looks, so if it dies or stops, the next tick has another. It is cleared only by a patrol
 * that found nobody prepared, and only if the word has not changed since that patrol began.
 */
#include "reap/patrol.h"

#include "base/bitmap.h"
#include "os/clock.h"
#include "reap/sweep.h"

enum finding {
	NOBODY_PREPARED,
	ALL_EXAMINED, /* some were prepared, and those that are dead have been reaped */
	SOME_UNKNOWN  /* a probe failed, or this handle has no lifelines and so can miss a death */
};

static enum finding reap_dead_preparers(const struct seat *seat)
{
	struct nudge_bus *bus = seat->bus;
	uint64_t slots[MAX_WORDS] = {0};
	bool any = false;

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++)
		if (prepared_exists(&bus->slots[i], slot_owner(bus, i))) {
			bitset_set(slots, i);
			any = true;
		}
	if (!any)
		return NOBODY_PREPARED;
	return nu_sweep_slots(seat, slots) >= 0 && bus_has_lifelines(bus) ? ALL_EXAMINED
	                                                                  : SOME_UNKNOWN;
}

void nu_patrol_now(const struct seat *seat)
{
	if (patrol_is_needed(seat->bus))
		reap_dead_preparers(seat);
}

/* Takes @tick out of the word again, so that a handle that can see more patrols in it too. */
static void leave_to_others(struct nudge_bus *bus, uint64_t tick)
{
	shared64 *patrol = &bus->header->patrol;
	uint64_t seen = LOAD(*patrol, relaxed);

	bus_skip_patrol(bus, tick);
	while (FIELD_GET(seen, PATROL_TICK) == tick &&
	       !CAS(*patrol, seen, FIELD_SET(seen, PATROL_TICK, 0), seq_cst)) /* [prepared] */
		continue;
}

/* The word that begins the patrol after the one in @last. It has `renewed` cleared. */
static uint64_t next_patrol(uint64_t last, uint64_t tick)
{
	uint64_t serial = (FIELD_GET(last, PATROL_SERIAL) + 1) & FIELD_MAX(PATROL_SERIAL);

	return FIELD_PUT(tick, PATROL_TICK) | FIELD_PUT(serial, PATROL_SERIAL) |
	       FIELD_MASK(PATROL_NEEDED);
}

void nu_patrol_once_a_tick(const struct seat *seat)
{
	struct nudge_bus *bus = seat->bus;
	shared64 *patrol = &bus->header->patrol;
	uint64_t tick = clock_tick() & FIELD_MAX(PATROL_TICK);
	/* Relaxed: at worst a patrol is made twice, or a tick after its time. */
	uint64_t seen = LOAD(*patrol, relaxed);

	if (FIELD_GET(seen, PATROL_TICK) == tick || bus_skips_patrol(bus, tick))
		return;
	uint64_t ours = next_patrol(seen, tick);

	if (!CAS(*patrol, seen, ours, seq_cst)) /* [prepared] */
		return;
	enum finding finding = reap_dead_preparers(seat);

	/* [prepared] A prepare or a later patrol makes this CAS fail. */
	if (finding == NOBODY_PREPARED)
		CAS(*patrol, ours, FIELD_SET(ours, PATROL_NEEDED, 0), seq_cst);
	else if (finding == SOME_UNKNOWN)
		leave_to_others(bus, tick);
}
