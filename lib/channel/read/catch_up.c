/*
 * catch_up.c: putting a member's pieces back in order.
 *
 * They may be spread over blocks in any way, though each block has its own in order. So this is a
 * merge. It looks at every block once, and then follows only those few that come first.
 */
#include "channel/read/catch_up.h"

#include "base/bitmap.h"
#include "channel/backlog.h"

#define MERGE_WAYS 16
#define FINISHED UINT64_MAX /* as the position of a walk that has no more pieces */

struct merge {
	struct pieces walks[MERGE_WAYS];
	uint32_t count;
	uint64_t left_out; /* the first position in any block that is not among them */
};

static void keep_if_early(struct merge *merge, const struct pieces *walk)
{
	if (merge->count < MERGE_WAYS) {
		merge->walks[merge->count++] = *walk;
		return;
	}
	struct pieces *latest = &merge->walks[0];

	for (uint32_t i = 1; i < MERGE_WAYS; i++)
		if (merge->walks[i].position > latest->position)
			latest = &merge->walks[i];
	merge->left_out = min64(merge->left_out, max64(latest->position, walk->position));
	if (walk->position < latest->position)
		*latest = *walk;
}

/* Returns false if a block changed while it was looked at. */
static bool begin_merge(const struct seat *seat, uint64_t from, struct merge *merge)
{
	struct pieces walk = {.index = seat->index, .from = from};

	merge->count = 0;
	merge->left_out = FINISHED;
	for (; nu_backlog_find_block(seat->bus, &walk); walk.block++) {
		if (nu_backlog_next_piece(seat->bus, &walk))
			keep_if_early(merge, &walk);
		if (!backlog_still_has(seat->bus, &walk))
			return false;
	}
	return true;
}

/* The walk whose piece is the first @from a position on, or NULL. So a second copy is skipped. */
static const struct pieces *earliest(const struct nudge_bus *bus, struct merge *merge,
                                     uint64_t from)
{
	const struct pieces *best = NULL;

	for (struct pieces *walk = merge->walks; walk < merge->walks + merge->count; walk++) {
		walk->from = from;
		if (walk->position < from && !nu_backlog_next_piece(bus, walk))
			walk->position = FINISHED;
		if (!best || walk->position < best->position)
			best = walk;
	}
	return best;
}

static void copy_piece(const struct nudge_bus *bus, struct inbox *inbox, const struct pieces *walk)
{
	RACY_BEGIN();
	memcpy(inbox_space(inbox) + (size_t)walk->number * backlog_max_piece(bus), walk->bytes,
	       walk->size);
	RACY_END();
}

/*
 * Gathers the large batch of which @one is a piece. Returns false if a block changed meanwhile. A
 * batch with a piece missing is not for us: its only saver to name us died before it had finished.
 */
static bool read_large(const struct seat *seat, struct inbox *inbox, const struct pieces *one)
{
	struct pieces walk = {.index = seat->index, .from = one->position};
	uint32_t missing = backlog_piece_count(seat->bus, one->total);
	uint64_t found[MAX_PIECES / 64] = {0};

	for (; missing && nu_backlog_find_block(seat->bus, &walk); walk.block++) {
		if (nu_backlog_next_piece(seat->bus, &walk) && walk.position == one->position &&
		    walk.total == one->total && !bitset_test(found, walk.number)) {
			copy_piece(seat->bus, inbox, &walk);
			bitset_set(found, walk.number);
			missing--;
		}
		if (!backlog_still_has(seat->bus, &walk))
			return false;
	}
	if (!missing)
		inbox_accept(inbox, one->position, one->total);
	return true;
}

static bool read_batch(const struct seat *seat, struct inbox *inbox, const struct pieces *walk)
{
	if (walk->size < walk->total)
		return read_large(seat, inbox, walk);
	copy_piece(seat->bus, inbox, walk);
	inbox_accept(inbox, walk->position, walk->total);
	return true;
}

uint64_t nu_catch_up_read(const struct seat *seat, struct inbox *inbox, uint64_t from,
                          uint64_t limit)
{
	uint64_t reached = from;
	struct merge merge;

	if (!begin_merge(seat, from, &merge))
		return from;
	while (inbox_has_room(inbox)) {
		const struct pieces *walk = earliest(seat->bus, &merge, reached);

		if (!walk || walk->position >= limit || walk->position > merge.left_out) {
			reached = max64(reached, min64(limit, merge.left_out));
			break;
		}
		if (!read_batch(seat, inbox, walk))
			return from;
		reached = walk->position + 1;
	}
	for (uint32_t i = 0; i < merge.count; i++)
		if (!backlog_still_has(seat->bus, &merge.walks[i]))
			return from;
	return reached;
}

bool nu_catch_up_may_have(const struct seat *seat, uint64_t from, uint64_t limit)
{
	struct pieces walk = {.index = seat->index, .from = from};

	for (; from < limit && nu_backlog_find_block(seat->bus, &walk); walk.block++)
		if ((nu_backlog_next_piece(seat->bus, &walk) && walk.position < limit) ||
		    !backlog_still_has(seat->bus, &walk))
			return true;
	return false;
}
