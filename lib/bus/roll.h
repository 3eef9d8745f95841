/*
 * roll.h: the slots whose members have lately acknowledged a barrier or gone, in order.
 *
 * It tells a barrier's waiter where to look again. The roll is a ring, for which each slot lends
 * one entry:
 *
 *	63                          16 15        0
 *	|   number in the roll + 1    |   slot   |
 *
 * A waiter that finds an entry missing, because its writer is slow or dead or the ring has come
 * round, looks at every slot instead. An entry is whole by itself, so it is relaxed.
 *
 * [roll] A member acknowledges or goes, then lengthens the roll. A waiter reads the length, then
 * the members. All are seq_cst, so what the waiter does not see is still to come on the roll.
 */
#ifndef NUDGE_BUS_ROLL_H
#define NUDGE_BUS_ROLL_H

#include "bus/bus.h"
#include "bus/id.h"

FIELD(ROLL_SLOT, 0, ID_SLOT_BITS);
FIELD(ROLL_NUMBER, FIELD_END(ROLL_SLOT), 48);
_Static_assert(FIELD_END(ROLL_NUMBER) == 64, "an entry of the roll is full");

#define NOT_ON_ROLL UINT32_MAX

static inline uint64_t roll_length(const struct nudge_bus *bus)
{
	return LOAD(bus->header->roll_length, seq_cst); /* [roll] */
}

static inline shared64 *roll_entry(const struct nudge_bus *bus, uint64_t number)
{
	return &bus->slots[number % bus->limits.members].roll_entry;
}

static inline void roll_add(const struct nudge_bus *bus, uint32_t index)
{
	uint64_t number = FETCH_ADD(bus->header->roll_length, 1, seq_cst); /* [roll] */
	uint64_t entry = FIELD_PUT(number + 1, ROLL_NUMBER) | FIELD_PUT(index, ROLL_SLOT);

	STORE(*roll_entry(bus, number), entry, relaxed);
}

/* The index of the slot that has @number in the roll, or NOT_ON_ROLL. */
static inline uint32_t roll_slot(const struct nudge_bus *bus, uint64_t number)
{
	uint64_t entry = LOAD(*roll_entry(bus, number), relaxed);
	uint32_t index = FIELD_GET(entry, ROLL_SLOT);
	bool is_that_one = FIELD_SET(entry, ROLL_SLOT, 0) == FIELD_PUT(number + 1, ROLL_NUMBER);

	return is_that_one && index < bus->limits.members ? index : NOT_ON_ROLL;
}

#endif
