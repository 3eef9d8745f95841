/* waiters.c: posting to the members of a bitmap. */
#include "reason/waiters.h"

#include <assert.h>

#include "reason/pending.h"

void nu_waiters_post_to(struct nudge_bus *bus, uint32_t word, uint64_t bits, uint64_t reasons)
{
	uint32_t index;

	FOR_EACH_BIT(index, word * 64, bits & bus_slot_bits(bus, word)) {
		nudge_id id = slot_member(bus, index);

		if (id)
			pending_post(bus, id, reasons);
	}
}

/* Every acknowledgement comes here and nearly every word is zero, so the loop is kept tight. */
void nu_waiters_post(struct nudge_bus *bus, uint64_t reason)
{
	shared64 *bitmap = waiters_for(bus, reason);

	assert(reason == NUDGE_ROOM || reason == NUDGE_ACKED);
	for (uint32_t word = 0, n = bus_words_used(bus); word < n; word++) {
		uint64_t bits = LOAD(bitmap[word], seq_cst); /* [waiters] */

		if (unlikely(bits))
			nu_waiters_post_to(bus, word, bits, reason);
	}
}
