/* slot.c: claiming a slot. */
#include "bus/slot.h"

static bool seize(struct slot *slot, uint64_t *owner, uint64_t generation, uint32_t ticket)
{
	uint64_t seized = owner_make(generation, SLOT_BUSY, ticket);

	if (!CAS(slot->owner, *owner, seized, seq_cst)) /* [slot] */
		return false;
	*owner = seized;
	return true;
}

bool nu_slot_claim(struct nudge_bus *bus, uint32_t index, uint64_t *owner, uint32_t ticket)
{
	/* The generation skips 0 when it wraps, so that no id is 0. */
	uint64_t generation = owner_generation(*owner) % FIELD_MAX(OWNER_GENERATION) + 1;

	/* [slot] First, so that a sweep reaches the slot if we die just after the claim. */
	raise_to(&bus->header->slots_used, index + 1);
	return seize(&bus->slots[index], owner, generation, ticket);
}

bool nu_slot_take_over(struct nudge_bus *bus, uint32_t index, uint64_t *owner, uint32_t ticket)
{
	return seize(&bus->slots[index], owner, owner_generation(*owner), ticket);
}
