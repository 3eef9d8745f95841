/*
 * id.h: a member's id.
 *
 *	63                    16 15        0
 *	|      generation       |   slot   |
 *
 * The generation counts the claims of the slot, so an id never names the slot's next owner. A real
 * generation has 30 bits and is never 0. The field takes the rest of the word so that an id that a
 * host made up is compared whole.
 */
#ifndef NUDGE_BUS_ID_H
#define NUDGE_BUS_ID_H

#include "base/packed.h"
#include "bus/segment.h"

FIELD(ID_SLOT, 0, 16);
FIELD(ID_GENERATION, FIELD_END(ID_SLOT), 48);
_Static_assert(FIELD_END(ID_GENERATION) == 64, "no bit of an id is ignored");
_Static_assert(MAX_MEMBERS - 1 <= FIELD_MAX(ID_SLOT), "an id can name every slot");

static inline nudge_id id_make(uint64_t generation, uint32_t index)
{
	return FIELD_PUT(generation, ID_GENERATION) | FIELD_PUT(index, ID_SLOT);
}

/* The index of its slot. */
static inline uint32_t id_index(nudge_id id)
{
	return FIELD_GET(id, ID_SLOT);
}

static inline uint64_t id_generation(nudge_id id)
{
	return FIELD_GET(id, ID_GENERATION);
}

#endif
