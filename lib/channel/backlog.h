/*
 * backlog.h: where a stalled member's batches wait, so that the log can go on without it.
 *
 * Any publisher may save a batch for a member (write/saver.h), and only the member reads it
 * (read/catch_up.h). Racing savers may save one twice, and the member's `done` skips the second.
 * Nothing is ever freed: a block is spent once the member that it is owed to is done with it, or
 * gone.
 *
 * A block holds pieces in strictly ascending position, the last of them at its label's `end` - 1.
 * A batch is one piece, or if large is cut at multiples of MAX_PIECE, each in another block.
 *
 * [label] A saver writes a piece, then releases `end`, then moves the member's cursor. The member
 * reads its cursor, then acquires `end`. To reuse a block a saver writes end = 0 and then
 * `owed_to`, so an `end` that is read between two equal readings of `owed_to` belongs to it.
 */
#ifndef NUDGE_CHANNEL_BACKLOG_H
#define NUDGE_CHANNEL_BACKLOG_H

#include "channel/block.h"

/*
 * A label's `owed_to`:
 *
 *	63                    16 15        0
 *	|  times it was reused  |   slot   |
 */
FIELD(OWED_SLOT, 0, ID_SLOT_BITS);
FIELD(OWED_VERSION, FIELD_END(OWED_SLOT), 48);
_Static_assert(FIELD_END(OWED_VERSION) == 64, "the word is full");

/* In place of a slot's index. */
#define ALL_SLOTS UINT32_MAX
#define NO_SLOT (UINT32_MAX - 1)

/* The piece's bytes follow it. */
struct piece {
	uint64_t position;
	uint32_t offset; /* in the record */
	uint32_t total;  /* the record's size */
};

#define MAX_PIECE (BLOCK_SIZE - sizeof(struct piece))

/* A walk over the pieces of a block that cannot be reused meanwhile. */
struct pieces {
	const char *data;
	uint64_t end;
	uint32_t next;      /* the offset after the current piece */
	struct piece piece; /* the current one, checked */
	const char *bytes;
};

static inline uint32_t backlog_piece_size(const struct piece *piece)
{
	return min64(piece->total - piece->offset, MAX_PIECE);
}

static inline char *backlog_data(const struct nudge_bus *bus, const struct label *label)
{
	return block_data(&bus->backlog, label - bus->backlog.labels);
}

/* The slot whose member still needs the block, with the label's @end; or NO_SLOT if it is spent. */
uint32_t nu_backlog_owed_to(const struct nudge_bus *bus, struct label *label, uint64_t *end);

bool nu_backlog_next_piece(const struct nudge_bus *bus, struct pieces *walk);

/* The bytes that are owed to slot @index, or to ALL_SLOTS, in whole blocks. */
uint64_t nu_backlog_bytes(const struct nudge_bus *bus, uint32_t index);

/* Adds each member that keeps a block in use, to read or to write, to the bitset @slots. */
void nu_backlog_add_users(const struct nudge_bus *bus, uint64_t *slots);

#endif
