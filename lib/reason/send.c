/* send.c: sending the application's reasons. A sender needs a bus, but need not be a member. */
#include "reason/pending.h"

int nudge_send(struct nudge_bus *bus, nudge_id to, uint64_t reasons)
{
	if (unlikely(!bus || !reasons || !pending_are_apps(reasons)))
		return -EINVAL;
	cpu_fence(); /* [data] The host's writes come before our look at the mask. */
	return likely(slot_find(bus, to)) ? pending_post(bus, to, reasons) : -ESRCH;
}

int nudge_broadcast(struct nudge_bus *bus, uint64_t reasons)
{
	int result = 0;

	if (!bus || !reasons || !pending_are_apps(reasons))
		return -EINVAL;
	/* [data] [slot] As above; and a joiner that we miss will see the host's writes. */
	cpu_fence();
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);
		int error = id ? pending_post(bus, id, reasons) : 0;

		if (error && error != -ESRCH)
			result = error;
	}
	return result;
}
