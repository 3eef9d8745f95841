/*
 * owner.h: a slot's owner word, which says whose slot it is.
 *
 *	63             34 33   32 31           0
 *	|   generation   | state |    ticket    |
 *
 * The ticket names the owner's process (ticket.h), so one that dies in any state can be reaped.
 * slot.h has the steps that change the word.
 */
#ifndef NUDGE_BUS_OWNER_H
#define NUDGE_BUS_OWNER_H

#include "bus/id.h"

FIELD(OWNER_TICKET, 0, 32);
FIELD(OWNER_STATE, FIELD_END(OWNER_TICKET), 2);
FIELD(OWNER_GENERATION, FIELD_END(OWNER_STATE), 30);
_Static_assert(FIELD_END(OWNER_GENERATION) == 64, "the owner word is full");
_Static_assert(ID_GENERATION_SHIFT + OWNER_GENERATION_BITS <= 53,
               "nudge.h promises ids below 2^53");

enum slot_state {
	SLOT_FREE,
	SLOT_BUSY, /* it is being set up or cleaned, and is no member */
	SLOT_LIVE
};

static inline uint64_t owner_make(uint64_t generation, enum slot_state state, uint32_t ticket)
{
	return FIELD_PUT(generation, OWNER_GENERATION) | FIELD_PUT(state, OWNER_STATE) |
	       FIELD_PUT(ticket, OWNER_TICKET);
}

static inline uint64_t owner_generation(uint64_t owner)
{
	return FIELD_GET(owner, OWNER_GENERATION);
}

static inline enum slot_state owner_state(uint64_t owner)
{
	return FIELD_GET(owner, OWNER_STATE);
}

static inline uint32_t owner_ticket(uint64_t owner)
{
	return FIELD_GET(owner, OWNER_TICKET);
}

static inline uint64_t owner_with_state(uint64_t owner, enum slot_state state)
{
	return FIELD_SET(owner, OWNER_STATE, state);
}

/* The id that goes with the word @owner of slot @index. */
static inline nudge_id owner_id(uint64_t owner, uint32_t index)
{
	return id_make(owner_generation(owner), index);
}

/* Whether @id is present: LIVE in its generation. It is one comparison, for the hot paths. */
static inline bool owner_is_present(uint64_t owner, nudge_id id)
{
	return owner >> OWNER_STATE_SHIFT == (id_generation(id) << OWNER_STATE_BITS | SLOT_LIVE);
}

/* Whether the slot is still in @id's generation and in use: @id is present, or is being reaped. */
static inline bool owner_is_of(uint64_t owner, nudge_id id)
{
	return owner_generation(owner) == id_generation(id) && owner_state(owner) != SLOT_FREE;
}

#endif
