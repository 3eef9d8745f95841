/* inspect.c: finding and describing the members of a bus, without disturbing them. */
#include "base/sized.h"
#include "bus/slot.h"
#include "bus/ticket.h"
#include "channel/behind.h"
#include "channel/lag.h"
#include "channel/owed.h"
#include "latch/latch.h"
#include "latch/sleep.h"

int nudge_members(const struct nudge_bus *bus, nudge_id *ids, size_t capacity)
{
	size_t found = 0;

	if (!bus || (!ids && capacity))
		return -EINVAL;
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);

		if (id && found < capacity)
			ids[found] = id;
		found += id != 0;
	}
	return (int)found;
}

/*
 * Copies the name of @id, and returns its owner word; or 0 if it has gone, and then neither the
 * name nor anything else that the caller has read from the slot need be its own.
 */
static uint64_t read_name(const struct nudge_bus *bus, nudge_id id, char name[NUDGE_MAX_NAME + 1])
{
	RACY_BEGIN();
	memcpy(name, slot_of(bus, id)->name, NUDGE_MAX_NAME);
	RACY_END();
	name[NUDGE_MAX_NAME] = '\0';
	FENCE(acquire); /* [slot] Pairs with the fence in nu_seat_describe(). */
	uint64_t owner = slot_owner(bus, id_index(id));

	return owner_is_present(owner, id) ? owner : 0;
}

static bool may_be_alive(const struct nudge_bus *bus, uint64_t owner)
{
	return nu_ticket_is_dead(bus, owner_ticket(owner)) <= 0;
}

int nudge_find(const struct nudge_bus *bus, const char *name, nudge_id *found)
{
	char theirs[NUDGE_MAX_NAME + 1];

	if (!bus || !name || !*name || !found)
		return -EINVAL;
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);
		uint64_t owner = id ? read_name(bus, id, theirs) : 0;

		if (owner && strcmp(name, theirs) == 0 && may_be_alive(bus, owner)) {
			*found = id;
			return 0;
		}
	}
	return -ESRCH;
}

int nudge_describe(const struct nudge_bus *bus, nudge_id member, struct nudge_member_info *info)
{
	if (!bus || !sized_length(info))
		return -EINVAL;
	struct slot *slot = slot_find(bus, member);

	if (!slot)
		return -ESRCH;
	/* [slot] Relaxed, because read_name() comes afterwards and shows whose all of this was. */
	struct nudge_member_info ours = {
		.lag = lag_in_all(slot, log_end(bus)),
		.backlog = nu_owed_count(bus, id_index(member), NULL).bytes,
		.pid = LOAD(slot->target.pid, relaxed),
		.flags = LOAD(slot->flags, relaxed),
		.latch = sleep_latch(LOAD(slot->sleep, relaxed)),
		.behind = behind_is_marked(slot),
	};
	uint64_t owner = read_name(bus, member, ours.name);

	if (!owner)
		return -ESRCH;
	if (ours.latch == NUDGE_LATCH_AUTO || ours.latch >= LATCH_KINDS)
		return -EBADMSG;
	/* Nobody marks a member until a publish finds it at its limit. */
	ours.behind |=
		ours.backlog >= bus->limits.backlog_limit && !(ours.flags & NUDGE_MEMBER_DROP);
	ours.alive = may_be_alive(bus, owner);
	return sized_write(info, &ours, sizeof ours);
}
