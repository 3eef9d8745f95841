/* extent.c: finding spent blocks in the log's two pools. */
#include "channel/write/extent.h"

#include <assert.h>

#include "channel/log.h"

/*
 * A holder that died wrote no `end`, so whoever takes its block over assumes the latest that it
 * could be. If that member too dies before writing `end`, the next does the same.
 */
static bool lock_if_spent(const struct seat *seat, struct label *label)
{
	nudge_id previous;

	if (!nu_block_lock(seat, label, &previous))
		return false;
	if (previous)
		STORE(label->end, log_end(seat->bus), release); /* [end] */
	if (block_end(label) <= log_tail(seat->bus))
		return true;
	block_unlock(label);
	return false;
}

/* Locks all of the blocks that are @wanted as @extent, or none. */
static bool lock_all(struct extent *extent, const struct seat *seat, struct extent wanted)
{
	struct extent held = {wanted.pool, wanted.first, 0};

	while (held.count < wanted.count &&
	       lock_if_spent(seat, &held.pool->labels[held.first + held.count]))
		held.count++;
	if (held.count < wanted.count) {
		nu_extent_unlock(&held, 0); /* an `end` of 0 leaves them spent */
		return false;
	}
	FENCE(release); /* [recycle] A reader that copies any byte which we write next must also see
	                   the tail that we read, and so discard its copy. This pairs with the fence
	                   in log_still_has(). */
	*extent = held;
	return true;
}

enum search {
	FOUND,
	NOT_FOUND,
	LOST_A_RACE /* so the shortage is incomplete; but a label has changed, which is progress */
};

/*
 * The small pool has a window's worth of blocks and one more for each member, so locks cannot use
 * it up. Keeping to the window holds the log to queue_size.
 */
static enum search search(struct extent *extent, const struct seat *seat, const struct pool *pool,
                          uint32_t count, struct shortage *shortage)
{
	uint64_t tail = log_tail(seat->bus);
	uint32_t spent_in_a_row = 0, unlocked = 0;
	enum search result = NOT_FOUND;

	*shortage = (struct shortage){UINT64_MAX, 0};
	for (uint32_t i = 0, span_end = 0; i < pool->count && unlocked < pool->window; i++) {
		nudge_id holder = block_holder(seat->bus, &pool->labels[i]);
		uint64_t end = block_end(&pool->labels[i]);

		if (i == span_end) {
			span_end += pool->span;
			spent_in_a_row = 0;
		}
		unlocked += !holder;
		spent_in_a_row = holder || end > tail ? 0 : spent_in_a_row + 1;
		if (holder)
			shortage->holder = holder;
		else if (end > tail)
			shortage->need = min64(shortage->need, end);
		if (spent_in_a_row == count) {
			if (lock_all(extent, seat, (struct extent){pool, i + 1 - count, count}))
				return FOUND;
			result = LOST_A_RACE;
			spent_in_a_row = 0;
		}
	}
	return result;
}

bool nu_extent_lock(struct extent *extent, const struct seat *seat, const struct pool *pool,
                    uint32_t count, struct shortage *shortage)
{
	struct extent next = {pool, extent->first + 1, count};
	enum search result;

	assert(!extent->count && count);
	/* Blocks tend to be spent in the order of their use, so try the one after our last. */
	if (count == 1 && next.first < pool->window && lock_all(extent, seat, next))
		return true;
	do
		result = search(extent, seat, pool, count, shortage);
	while (result == LOST_A_RACE);
	return result == FOUND;
}

void nu_extent_unlock(struct extent *extent, uint64_t end)
{
	for (; extent->count; extent->count--) {
		struct label *label = &extent->pool->labels[extent->first + extent->count - 1];

		STORE(label->end, end, release); /* [end] */
		block_unlock(label);
	}
}
