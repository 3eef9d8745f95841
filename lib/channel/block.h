/*
 * block.h: the memory that records lie in, and the lock on each block of it.
 *
 * A member locks a block by writing its id in the label, and may then write the block. Nobody
 * waits for that lock: the block is passed over, or taken once its holder has gone for good.
 *
 * [block] A label's `locked_by` is seq_cst to lock and release to unlock, so each holder sees what
 * the last one wrote.
 */
#ifndef NUDGE_CHANNEL_BLOCK_H
#define NUDGE_CHANNEL_BLOCK_H

#include "bus/seat.h"

static inline char *block_data(const struct pool *pool, uint32_t block)
{
	return pool->data + (size_t)block * BLOCK_SIZE;
}

/*
 * The member that has the block locked, or 0. A dead member's locks last until its slot's
 * generation changes. So its reaper can take the slot over, and publish the gaps of a prepared
 * batch before the block is reused.
 */
static inline nudge_id block_holder(const struct nudge_bus *bus, struct label *label)
{
	nudge_id holder = LOAD(label->locked_by, seq_cst); /* [block] */

	return holder && !slot_has_moved_on(bus, holder) ? holder : 0;
}

/* The label's `end`. It is only a hint, until the block is locked. */
static inline uint64_t block_end(struct label *label)
{
	return LOAD(label->end, acquire); /* [end] [saved] */
}

/*
 * Locks a block, or returns false if it has a holder. After a success, @previous is the member that
 * went without unlocking it, or 0.
 */
bool nu_block_lock(const struct seat *seat, struct label *label, nudge_id *previous);

static inline void block_unlock(struct label *label)
{
	STORE(label->locked_by, 0, release); /* [block] */
}

/* Adds each member that has a block of @pool locked to the bitset @slots. */
void nu_block_add_holders(const struct nudge_bus *bus, const struct pool *pool, uint64_t *slots);

#endif
