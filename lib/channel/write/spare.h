/*
 * spare.h: finding a block of the backlog to save a piece in.
 *
 * A block stays in use until the slowest of its readers has passed it. So a batch goes with the
 * other batches of its own slowest reader, in the block that is named by that slot's `open_block`.
 * A stalled member's few messages then lie together, and do not each pin a block of others'
 * traffic.
 */
#ifndef NUDGE_CHANNEL_WRITE_SPARE_H
#define NUDGE_CHANNEL_WRITE_SPARE_H

#include "bus/seat.h"

#define NO_BLOCK UINT32_MAX

/* Locks a spent block and empties it. Returns NO_BLOCK if there is none, and none can be added. */
uint32_t nu_spare_lock_empty(const struct seat *seat);

/*
 * Locks the open block of slot @slowest, or else another, that can take @size more bytes at
 * @position. Returns NO_BLOCK likewise.
 */
uint32_t nu_spare_lock_open(const struct seat *seat, uint32_t slowest, uint64_t position,
                            uint32_t size);

/* Makes @block the open one. Only the saver that raised tail may: a loser takes its piece back. */
static inline void spare_make_open(const struct seat *seat, uint32_t slowest, uint32_t block)
{
	STORE(seat->bus->slots[slowest].open_block, block, relaxed); /* only a hint */
}

#endif
