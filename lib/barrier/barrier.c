/* barrier.c: a starter's two passes over the members. */
#include "barrier/barrier.h"

uint64_t nu_barrier_begin(const struct seat *seat, uint64_t reasons)
{
	struct nudge_bus *bus = seat->bus;

	/* [slot] The host's writes come before our look, so a joiner that we miss sees them. */
	cpu_fence();
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);

		if (id && id != seat->id)
			pending_set(bus, id, reasons); /* [barrier] */
	}
	raise_to(&bus->header->barrier_position, log_end(bus)); /* [barrier] */
	return FETCH_ADD(bus->header->barrier, 1, seq_cst) + 1; /* [barrier] */
}

/* A member that takes no part in barriers is still woken, for the reasons. */
int nu_barrier_post(const struct seat *seat, bool starter_has_acked)
{
	struct nudge_bus *bus = seat->bus;
	int unwoken = 0;

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);

		if (!id || (id == seat->id && starter_has_acked))
			continue;
		uint64_t reason = barrier_includes(&bus->slots[i]) ? NUDGE_BARRIER : 0;
		int error = pending_post(bus, id, reason);

		unwoken += error && error != -ESRCH;
	}
	return unwoken;
}
