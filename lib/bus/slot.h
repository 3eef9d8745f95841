/*
 * slot.h: finding who is in a slot, and changing that.
 *
 *	FREE --claim--> BUSY --set up--> LIVE --leave, or a reaper's claim--> BUSY --clean--> FREE
 *
 * While a slot is BUSY, only the process whose ticket is in its owner word sets it up or cleans it,
 * though slow senders and publishers may still write to it. If that process dies, a reaper claims
 * the slot from it in turn. Leaving is in seat.h. Every @index must be below `limits.members`.
 *
 * [slot] The owner word is seq_cst. Whoever reads LIVE sees what the joiner wrote in the slot, and
 * whoever reads FREE sees it cleaned. Whoever reads another's slot reads the owner word afterwards,
 * to see that what it read was that member's.
 */
#ifndef NUDGE_BUS_SLOT_H
#define NUDGE_BUS_SLOT_H

#include "bus/bus.h"
#include "bus/owner.h"

static inline uint64_t slot_owner(const struct nudge_bus *bus, uint32_t index)
{
	return LOAD(bus->slots[index].owner, seq_cst); /* [slot] */
}

/* The id of the member in slot @index, or 0. */
static inline nudge_id slot_member(const struct nudge_bus *bus, uint32_t index)
{
	uint64_t owner = slot_owner(bus, index);

	return owner_state(owner) == SLOT_LIVE ? owner_id(owner, index) : 0;
}

/* The slot that @id has or had. The id must be one that came from this bus's slots. */
static inline struct slot *slot_of(const struct nudge_bus *bus, nudge_id id)
{
	return &bus->slots[id_index(id)];
}

/* The slot of @id, which may be any number, or NULL if it is not present. */
static inline struct slot *slot_find(const struct nudge_bus *bus, nudge_id id)
{
	if (id_index(id) >= bus->limits.members)
		return NULL;
	struct slot *slot = slot_of(bus, id);

	return owner_is_present(LOAD(slot->owner, seq_cst), id) ? slot : NULL; /* [slot] */
}

/* Whether the slot of @id, which may be any number, has been freed or claimed since its time. */
static inline bool slot_has_moved_on(const struct nudge_bus *bus, nudge_id id)
{
	return id_index(id) >= bus->limits.members ||
	       !owner_is_of(slot_owner(bus, id_index(id)), id);
}

/*
 * The pending mask of @id. A slot has several, used in turn, so that a sender that is stopped just
 * before its write does not set a reason for the slot's next owner.
 */
static inline shared64 *slot_pending(struct slot *slot, nudge_id id)
{
	return &slot->pending[id_generation(id) % PENDING_MASKS];
}

/*
 * Makes slot @index BUSY in its next generation for the holder of @ticket. Returns false if its
 * owner word is no longer @owner, which must be FREE, the caller's own, or have a ticket that was
 * found dead. Either way, @owner gets what the word is now.
 */
bool nu_slot_claim(struct nudge_bus *bus, uint32_t index, uint64_t *owner, uint32_t ticket);

/* The same, but keeps the generation, and with it the blocks that the dead owner had locked. */
bool nu_slot_take_over(struct nudge_bus *bus, uint32_t index, uint64_t *owner, uint32_t ticket);

/*
 * Ends the caller's claim of @slot, which gave it @owner. @state is SLOT_LIVE or SLOT_FREE. Returns
 * false if the caller has been evicted meanwhile, and then the slot stays its next owner's.
 */
static inline bool slot_end_claim(struct slot *slot, uint64_t owner, enum slot_state state)
{
	return CAS(slot->owner, owner, owner_with_state(owner, state), seq_cst); /* [slot] */
}

#endif
