/* acks.c: making an acknowledgement, now or once the earlier messages are read. */
#include "barrier/acks.h"

#include "bus/roll.h"
#include "reason/waiters.h"

void nu_acks_make(const struct seat *seat, uint64_t barrier)
{
	if (acks_latest(seat) >= barrier)
		return;
	/* [waiters] Whoever reads this also sees what the member did about the barrier. */
	raise_to(&seat->slot->acked, barrier);
	/* If we die here, a waiter still sees `acked` at its next probe. */
	roll_add(seat->bus, seat->index);
	nu_waiters_post(seat->bus, NUDGE_ACKED);
}

void nu_acks_make_if_no_messages(const struct acks *acks, const struct reader *reader)
{
	uint64_t handled = LOAD(acks->handled, relaxed);

	if (!reader_has_messages(reader))
		nu_acks_make(reader->seat, handled);
}

/*
 * It waits for one barrier's messages at a time. A slow reader that chased the latest barrier's
 * position might never get there.
 */
void nu_acks_make_if_read(struct acks *acks, const struct reader *reader)
{
	const struct seat *seat = reader->seat;

	while (acks_are_held_back(acks, seat)) {
		if (acks->next <= acks_latest(seat)) {
			acks->next = LOAD(acks->handled, relaxed);
			/* [barrier] Its starter raised this before it got its number. */
			acks->position = LOAD(seat->bus->header->barrier_position, seq_cst);
		}
		assert(acks->next <= LOAD(acks->handled, relaxed));
		if (!nu_reader_has_read(reader, acks->position))
			return;
		nu_acks_make(seat, acks->next);
	}
}
