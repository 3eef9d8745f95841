/*
 * patrol.c: who patrols, and when.
 *
 * Whoever writes the current tick in the header's word makes that tick's patrol. `needed` stays set
 * while it looks, so if it dies or stops, the next tick has another.
 */
#include "reap/patrol.h"

#include "base/bitmap.h"
#include "os/clock.h"
#include "reap/sweep.h"

/* Returns whether anyone had a batch prepared, or the error of a probe. */
static int reap_the_prepared(const struct seat *seat)
{
	struct nudge_bus *bus = seat->bus;
	uint64_t slots[MAX_WORDS] = {0};
	bool any = false;

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++)
		if (prepared_exists(&bus->slots[i], slot_owner(bus, i))) {
			bitset_set(slots, i);
			any = true;
		}
	int reaped = any ? nu_sweep_slots(seat, slots) : 0;

	return reaped < 0 ? reaped : any;
}

void nu_patrol_now(const struct seat *seat)
{
	if (patrol_is_needed(seat->bus))
		reap_the_prepared(seat);
}

/* A handle that cannot see every death leaves the rest of @tick to one that can. */
static void leave_to_others(struct nudge_bus *bus, uint64_t tick)
{
	shared64 *patrol = &bus->header->patrol;
	uint64_t seen = LOAD(*patrol, relaxed);

	bus_skip_patrol(bus, tick);
	while (FIELD_GET(seen, PATROL_TICK) == tick &&
	       !CAS(*patrol, seen, FIELD_SET(seen, PATROL_TICK, 0), seq_cst)) /* [prepared] */
		continue;
}

void nu_patrol_once_a_tick(const struct seat *seat)
{
	struct nudge_bus *bus = seat->bus;
	shared64 *patrol = &bus->header->patrol;
	uint64_t tick = clock_tick();
	uint64_t ours = FIELD_PUT(tick, PATROL_TICK) | FIELD_MASK(PATROL_NEEDED);
	/* Relaxed: at worst a patrol is made twice, or a tick after its time. */
	uint64_t seen = LOAD(*patrol, relaxed);

	if (FIELD_GET(seen, PATROL_TICK) == tick || bus_skips_patrol(bus, tick))
		return;
	if (!CAS(*patrol, seen, ours, seq_cst)) /* [prepared] */
		return;
	int found = reap_the_prepared(seat);

	if (!found) /* [prepared] This fails if anyone has set `renewed` since the CAS above. */
		CAS(*patrol, ours, FIELD_SET(ours, PATROL_NEEDED, 0), seq_cst);
	else if (found < 0 || !bus_has_lifelines(bus))
		leave_to_others(bus, tick);
}
