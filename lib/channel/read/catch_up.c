/* catch_up.c: merging a member's pieces, and putting its batches together again. */
#include "channel/read/catch_up.h"

#include <stdlib.h>

#define MAX_WALKS 256

int nu_catch_up_open(struct catch_up *merge)
{
	merge->walks = malloc(MAX_WALKS * sizeof *merge->walks);
	return merge->walks ? 0 : -ENOMEM;
}

void nu_catch_up_close(struct catch_up *merge)
{
	free(merge->walks);
}

static bool is_before(struct place a, struct place b)
{
	return a.position < b.position || (a.position == b.position && a.number < b.number);
}

/* == The merge == */

static void leave_out(struct catch_up *merge, struct place place)
{
	if (is_before(place, merge->left_out))
		merge->left_out = place;
}

static void add_walk(struct catch_up *merge, const struct pieces *walk)
{
	if (merge->count == MAX_WALKS &&
	    !is_before(walk->place, merge->walks[MAX_WALKS - 1].place)) {
		leave_out(merge, walk->place);
		return;
	}
	if (merge->count == MAX_WALKS)
		leave_out(merge, merge->walks[--merge->count].place);
	uint32_t at = merge->count++;

	for (; at && is_before(walk->place, merge->walks[at - 1].place); at--)
		merge->walks[at] = merge->walks[at - 1];
	merge->walks[at] = *walk;
}

/* Starts afresh, @from a place. Returns false if a block changed while it was looked at. */
static bool look_at_every_block(struct catch_up *merge, const struct seat *seat, struct place from)
{
	struct pieces walk = {.index = seat->index, .from = from.position};

	merge->first = merge->count = 0;
	merge->left_out = (struct place){merge->limit, 0};
	for (; nu_backlog_find_block(seat->bus, &walk); walk.block++) {
		bool found;

		while ((found = nu_backlog_next_piece(seat->bus, &walk)) &&
		       is_before(walk.place, from))
			continue;
		if (!backlog_still_has(seat->bus, &walk))
			return false;
		if (found && walk.place.position < merge->limit)
			add_walk(merge, &walk);
	}
	return true;
}

/* The walk that has the next piece; or NULL if there is none, or it may have been left out. */
static const struct pieces *first_walk(const struct catch_up *merge)
{
	const struct pieces *walk = &merge->walks[merge->first];

	return merge->first < merge->count && !is_before(merge->left_out, walk->place) ? walk
	                                                                               : NULL;
}

/* Steps the first walk on. Returns false if its block has changed, which spoils any copy. */
static bool step_first_walk(struct catch_up *merge, const struct nudge_bus *bus)
{
	struct pieces walk = merge->walks[merge->first];
	uint32_t at = merge->first;

	if (nu_backlog_next_piece(bus, &walk) && walk.place.position < merge->limit) {
		for (; at + 1 < merge->count && is_before(merge->walks[at + 1].place, walk.place);
		     at++)
			merge->walks[at] = merge->walks[at + 1];
		merge->walks[at] = walk;
	} else {
		merge->first++;
	}
	return backlog_still_has(bus, &walk);
}

/* == Batches == */

/* The batch that is being put together in the inbox. */
struct assembly {
	struct place next; /* of the piece that it needs */
	uint32_t total;    /* its size, once it has a piece */
};

/*
 * A piece before the batch's `next` is a second copy. A batch with a piece missing is not for us:
 * the only saver to name us died, or was overtaken, before it had shown them all.
 */
static void use_piece(const struct nudge_bus *bus, struct inbox *inbox, struct assembly *batch,
                      const struct pieces *walk)
{
	uint64_t position = walk->place.position;
	uint32_t offset = walk->place.number * backlog_max_piece(bus);

	if (is_before(walk->place, batch->next))
		return;
	if (!offset)
		*batch = (struct assembly){walk->place, walk->total};
	bool fits = !is_before(batch->next, walk->place) && walk->total == batch->total;

	batch->next = (struct place){position + 1, 0};
	if (!fits)
		return;
	RACY_BEGIN();
	memcpy(inbox_space(inbox) + offset, walk->bytes, walk->size);
	RACY_END();
	if (offset + walk->size < walk->total)
		batch->next = (struct place){position, walk->place.number + 1};
	else
		inbox_accept(inbox, position, walk->total);
}

/* Moves `reached` on, past what it copies. Returns false if a block has changed. */
static bool fill_inbox(struct catch_up *merge, const struct seat *seat, struct inbox *inbox)
{
	struct assembly batch = {.next = {merge->reached, 0}};

	while (inbox_has_room(inbox)) {
		const struct pieces *walk = first_walk(merge);

		if (walk) {
			use_piece(seat->bus, inbox, &batch, walk);
			if (!step_first_walk(merge, seat->bus))
				return false;
		} else if (merge->left_out.position == merge->limit) {
			batch.next.position = merge->limit;
			break;
		} else if (!look_at_every_block(merge, seat, batch.next)) {
			return false;
		}
	}
	merge->reached = batch.next.position;
	return true;
}

uint64_t nu_catch_up_read(struct catch_up *merge, const struct seat *seat, struct inbox *inbox,
                          uint64_t from, uint64_t tail)
{
	/* A new merge has a `left_out` of 0, so it begins by looking at every block. */
	if (merge->reached != from || from >= merge->limit)
		*merge = (struct catch_up){merge->walks, .reached = from, .limit = tail};
	if (fill_inbox(merge, seat, inbox))
		return merge->reached;
	merge->limit = 0; /* so that the next call begins a new merge */
	return from;
}

bool nu_catch_up_may_have(const struct seat *seat, uint64_t from, uint64_t limit)
{
	struct pieces walk = {.index = seat->index, .from = from};

	for (; from < limit && nu_backlog_find_block(seat->bus, &walk); walk.block++)
		if ((nu_backlog_next_piece(seat->bus, &walk) && walk.place.position < limit) ||
		    !backlog_still_has(seat->bus, &walk))
			return true;
	return false;
}
