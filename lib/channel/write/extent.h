/*
 * extent.h: adjacent blocks of the log's pools, which a publisher has locked to write records in.
 *
 * A log block's `end` is the position after its last record, and is written when the block is
 * unlocked. The block is spent, and can be locked again, once tail has reached that.
 *
 * [end] `end` is released and acquired, so whoever reads it also finds the log that long.
 */
#ifndef NUDGE_CHANNEL_WRITE_EXTENT_H
#define NUDGE_CHANNEL_WRITE_EXTENT_H

#include "channel/block.h"

/* With a count of 0 nothing is locked, and `first` is only where the last search ended. */
struct extent {
	const struct pool *pool;
	uint32_t first, count;
};

/* Why no extent could be had. */
struct shortage {
	uint64_t need;   /* a tail of this would free a block; UINT64_MAX if none would */
	nudge_id holder; /* of some block that was locked */
};

/*
 * Locks @count adjacent spent blocks of @pool as @extent, which holds none. @count is from 1 to the
 * pool's `span`. Returns false, with the @shortage filled in, if there are not so many.
 */
bool nu_extent_lock(struct extent *extent, const struct seat *seat, const struct pool *pool,
                    uint32_t count, struct shortage *shortage);

/* Unlocks whatever @extent holds, all of whose records are below the position @end. */
void nu_extent_unlock(struct extent *extent, uint64_t end);

static inline char *extent_data(const struct extent *extent)
{
	return block_data(extent->pool, extent->first);
}

#endif
