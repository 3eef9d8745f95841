/* block.c: locking a block. */
#include "channel/block.h"

#include "base/bitmap.h"

bool nu_block_lock(const struct seat *seat, struct label *label, nudge_id *previous)
{
	*previous = LOAD(label->locked_by, seq_cst); /* [block] */
	if (*previous && !slot_has_moved_on(seat->bus, *previous))
		return false;
	return CAS(label->locked_by, *previous, seat->id, seq_cst); /* [block] */
}

void nu_block_add_holders(const struct nudge_bus *bus, const struct pool *pool, uint64_t *slots)
{
	for (uint32_t i = 0; i < pool->count; i++) {
		nudge_id holder = block_holder(bus, &pool->labels[i]);

		if (holder)
			bitset_set(slots, id_index(holder));
	}
}
