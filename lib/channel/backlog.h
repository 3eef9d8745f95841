/*
 * backlog.h: where the batches of stalled members wait, so that the log can go on without them.
 *
 * The bus has one backlog. A publisher saves a batch there once, with the set of members that have
 * yet to read it (write/saver.h), and each of those finds it for itself (read/catch_up.h).
 *
 * A block holds pieces in strictly ascending position, all below its label's `end`. A batch is one
 * piece, or if large is cut at multiples of backlog_max_piece(), each in another block. A block's
 * readers are a bitmap of every member that is in the set of one of its pieces. Nothing is ever
 * freed: a block is spent once each of its readers has passed its `end`, parked or gone.
 *
 * Blocks are used from the first on, and those from the header's `backlog_blocks` on have never
 * been touched. So a bus pays only for the most that it has needed at once.
 *
 * [saved] A saver writes a piece, then the block's readers, `end` and `fill`, then raises tail. A
 * member reads tail, and then those. Each is a release or an acquire.
 *
 * [refill] A saver changes the version in `fill`, fences, and then overwrites pieces. Whoever reads
 * pieces fences, and then reads the version: if that is unchanged, they were whole.
 */
#ifndef NUDGE_CHANNEL_BACKLOG_H
#define NUDGE_CHANNEL_BACKLOG_H

#include "bus/record.h"
#include "channel/block.h"

/*
 * A label's `fill`:
 *
 *	63                    16 15          0
 *	|        version        | bytes used  |
 */
FIELD(FILL_USED, 0, 16);
FIELD(FILL_VERSION, FIELD_END(FILL_USED), 48);
_Static_assert(FIELD_END(FILL_VERSION) == 64, "the word is full");

/*
 * A piece's `shape`:
 *
 *	31        19 18       9 8          0
 *	|  number   |  words   | first word |
 *
 * Its set is that range of a bitset's words. Its number counts the batch's pieces from 0.
 */
FIELD(SHAPE_FIRST, 0, 9);
FIELD(SHAPE_WORDS, FIELD_END(SHAPE_FIRST), 10);
FIELD(SHAPE_NUMBER, FIELD_END(SHAPE_WORDS), 13);
_Static_assert(FIELD_END(SHAPE_NUMBER) == 32, "the word is full");
_Static_assert(MAX_WORDS - 1 <= FIELD_MAX(SHAPE_FIRST), "a set can start at every word");

/* The words of its set follow it, and then its part of the record. */
struct piece {
	uint64_t position;
	uint32_t total; /* the record's size */
	uint32_t shape;
};

_Static_assert((BLOCK_SIZE - sizeof(struct piece) - 8 * MAX_WORDS) * FIELD_MAX(SHAPE_NUMBER) >
                       sizeof(struct record) + MAX_BATCH,
               "every piece has a number");

/* The most bytes of a record that a piece holds. It leaves room for any set, so savers agree. */
static inline uint32_t backlog_max_piece(const struct nudge_bus *bus)
{
	return BLOCK_SIZE - sizeof(struct piece) - 8 * bus->layout.words;
}

/* The bytes that piece @number holds, of a record that has @total. */
static inline uint32_t backlog_piece_size(const struct nudge_bus *bus, uint32_t total,
                                          uint32_t number)
{
	return min64(total - number * backlog_max_piece(bus), backlog_max_piece(bus));
}

static inline uint32_t backlog_piece_count(const struct nudge_bus *bus, uint32_t total)
{
	return divide_up(total, backlog_max_piece(bus));
}

/* == Blocks == */

/* How many blocks may be in use. [saved] It is raised before the new ones are written. */
static inline uint32_t backlog_blocks(const struct nudge_bus *bus)
{
	return min64(LOAD(bus->header->backlog_blocks, seq_cst), bus->backlog.count);
}

static inline shared64 *backlog_readers(const struct nudge_bus *bus, uint32_t block)
{
	return bus->readers + (size_t)block * bus->layout.words;
}

static inline uint64_t backlog_fill(const struct nudge_bus *bus, uint32_t block)
{
	return LOAD(bus->backlog.labels[block].fill, acquire); /* [saved] */
}

static inline uint32_t backlog_used(uint64_t fill)
{
	return min64(FIELD_GET(fill, FILL_USED), BLOCK_SIZE);
}

/* Whether no member needs the block. It is only a hint, until the block is locked. */
bool nu_backlog_is_spent(const struct nudge_bus *bus, uint32_t block);

uint32_t nu_backlog_count_unspent(const struct nudge_bus *bus);

/* Adds each member that keeps a block from being spent to the bitset @slots. */
void nu_backlog_add_readers(const struct nudge_bus *bus, uint64_t *slots);

/* == Pieces == */

/* Which piece of which batch. */
struct place {
	uint64_t position;
	uint32_t number;
};

/* A walk over one member's pieces in one block, which may be reused meanwhile. */
struct pieces {
	uint32_t block;
	uint32_t index; /* of the member's slot */
	uint64_t from;  /* earlier positions are passed over */
	uint64_t fill;  /* as it was at the start */
	uint32_t next;  /* the offset after the current piece */

	/* The current piece, whose sizes have been checked. */
	struct place place;
	uint32_t total, size;
	const char *bytes;
};

/*
 * Starts @walk before the first piece of the next block, from its `block` on, that may have one for
 * it. The caller has filled in the first three fields. Returns false if there is no such block.
 */
bool nu_backlog_find_block(const struct nudge_bus *bus, struct pieces *walk);

/* Steps @walk to the member's next piece in its block. Returns false if there is none. */
bool nu_backlog_next_piece(const struct nudge_bus *bus, struct pieces *walk);

/* Whether all that the caller has read by way of @walk was whole. */
static inline bool backlog_still_has(const struct nudge_bus *bus, const struct pieces *walk)
{
	FENCE(acquire); /* [refill] */
	return FIELD_GET(backlog_fill(bus, walk->block), FILL_VERSION) ==
	       FIELD_GET(walk->fill, FILL_VERSION);
}

#endif
