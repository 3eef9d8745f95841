/* catch_up.c: putting the pieces in a member's backlog blocks back in order. */
#include "channel/read/catch_up.h"

#include "base/bitmap.h"
#include "channel/backlog.h"

#define MAX_PIECES (MAX_BATCH / MAX_PIECE + 2)

/* Starts @walk at the first piece from @done on, if block @i has one for this member. */
static bool first_unread(const struct seat *seat, uint32_t i, uint64_t done, struct pieces *walk)
{
	struct label *label = &seat->bus->backlog.labels[i];
	uint64_t end;

	/* The first test is only a short cut, for the blocks that are plainly another's. */
	if (FIELD_GET(LOAD(label->owed_to, relaxed), OWED_SLOT) != seat->index ||
	    nu_backlog_owed_to(seat->bus, label, &end) != seat->index)
		return false;
	*walk = (struct pieces){.data = backlog_data(seat->bus, label), .end = end};
	while (nu_backlog_next_piece(seat->bus, walk))
		if (walk->piece.position >= done)
			return true;
	return false;
}

/* A batch with a piece missing was never wanted: the cursor passed it for some other reason. */
static void read_large(const struct seat *seat, struct inbox *inbox, const struct piece *batch)
{
	uint64_t found[MAX_PIECES / 64 + 1] = {0};
	uint32_t missing = divide_up(batch->total, MAX_PIECE);
	struct pieces walk;

	for (uint32_t i = 0; missing && i < seat->bus->backlog.count; i++) {
		if (!first_unread(seat, i, batch->position, &walk) ||
		    walk.piece.position != batch->position || walk.piece.total != batch->total)
			continue;
		uint32_t n = walk.piece.offset / MAX_PIECE;

		memcpy(inbox_space(inbox) + walk.piece.offset, walk.bytes,
		       backlog_piece_size(&walk.piece));
		missing -= !bitset_test(found, n);
		bitset_set(found, n);
	}
	if (!missing)
		inbox_accept(inbox, batch->position, batch->total);
}

uint64_t nu_catch_up_read(const struct seat *seat, struct inbox *inbox, uint64_t done,
                          uint64_t limit)
{
	struct pieces best = {.piece.position = limit}, walk;
	uint64_t runner_up = limit;

	/* Find the block whose first unread piece is the earliest, and the runner-up's. */
	for (uint32_t i = 0; i < seat->bus->backlog.count; i++)
		if (first_unread(seat, i, done, &walk)) {
			runner_up =
				min64(runner_up, max64(walk.piece.position, best.piece.position));
			if (walk.piece.position < best.piece.position)
				best = walk;
		}
	const struct piece *piece = &best.piece;

	if (piece->position == limit)
		return limit;
	if (piece->total > MAX_PIECE) {
		read_large(seat, inbox, piece);
		return piece->position + 1;
	}
	/* This block is the next in order until it passes the runner-up. */
	do {
		memcpy(inbox_space(inbox), best.bytes, piece->total);
		inbox_accept(inbox, piece->position, piece->total);
		done = piece->position + 1;
	} while (inbox_has_room(inbox) && nu_backlog_next_piece(seat->bus, &best) &&
	         piece->position >= done && piece->position <= runner_up &&
	         piece->position < limit && piece->total <= MAX_PIECE);
	return done;
}

bool nu_catch_up_has(const struct seat *seat, uint64_t done, uint64_t limit)
{
	struct pieces walk;

	for (uint32_t i = 0; done < limit && i < seat->bus->backlog.count; i++)
		if (first_unread(seat, i, done, &walk) && walk.piece.position < limit)
			return true;
	return false;
}
