/* saver.c: the steps of saving one batch. nu_saver_save() has them in order. */
#include "channel/write/saver.h"

#include <string.h>

#include "channel/backlog.h"
#include "channel/log.h"
#include "channel/write/spare.h"

/*
 * The blocks that a saver has locked, one for each piece that it has written. A publish may not
 * allocate, so they are chained through their labels' `earlier`, which only their holder uses.
 */
struct chain {
	uint32_t last; /* the block of the last piece */
	uint32_t count;
};

/* Takes the last @block off @chain, whose `count` is then its piece's number. */
static bool pop(const struct nudge_bus *bus, struct chain *chain, uint32_t *block)
{
	if (!chain->count || chain->last >= bus->backlog.count)
		return false;
	*block = chain->last;
	chain->last = (uint32_t)LOAD(bus->backlog.labels[*block].earlier, relaxed); /* [block] */
	chain->count--;
	return true;
}

static void push(const struct nudge_bus *bus, struct chain *chain, uint32_t block)
{
	STORE(bus->backlog.labels[block].earlier, chain->last, relaxed); /* [block] */
	*chain = (struct chain){block, chain->count + 1};
}

/* The room that piece @number takes in its block. */
static uint32_t room_for(const struct nudge_bus *bus, const struct unread *batch, uint32_t number)
{
	return sizeof(struct piece) + 8 * batch->words +
	       backlog_piece_size(bus, batch->size, number);
}

static void write_piece(const struct nudge_bus *bus, const struct unread *batch, uint32_t number,
                        uint32_t block)
{
	struct piece piece = {
		.position = batch->position,
		.total = batch->size,
		.shape = FIELD_PUT(number, SHAPE_NUMBER) | FIELD_PUT(batch->words, SHAPE_WORDS) |
	                 FIELD_PUT(batch->first, SHAPE_FIRST),
	};
	/* The block has the room. The bound is for a segment that is damaged while we hold it. */
	size_t offset = min64(backlog_used(backlog_fill(bus, block)),
	                      BLOCK_SIZE - room_for(bus, batch, number));
	size_t set_size = 8 * (size_t)batch->words;
	char *to = block_data(&bus->backlog, block) + offset;

	FENCE(release); /* [refill] We, or an earlier holder, may have changed the version. */
	memcpy(to, &piece, sizeof piece);
	memcpy(to + sizeof piece, batch->members + batch->first, set_size);
	RACY_BEGIN();
	memcpy(to + sizeof piece + set_size,
	       (const char *)batch->record + (size_t)number * backlog_max_piece(bus),
	       backlog_piece_size(bus, batch->size, number));
	RACY_END();
}

/* Returns false if it ran out of blocks, or if the log let go of the batch as we copied it. */
static bool write_pieces(const struct seat *seat, const struct unread *batch, struct chain *chain)
{
	const struct nudge_bus *bus = seat->bus;

	for (uint32_t i = 0, count = backlog_piece_count(bus, batch->size); i < count; i++) {
		/* Only the last piece can be small enough to share a block. */
		uint32_t block = i + 1 < count
		                         ? nu_spare_lock_empty(seat)
		                         : nu_spare_lock_open(seat, batch->slowest, batch->position,
		                                              room_for(bus, batch, i));

		if (block == NO_BLOCK)
			return false;
		push(bus, chain, block);
		write_piece(bus, batch, i, block);
		if (!log_still_has(bus, batch->position))
			return false;
	}
	return true;
}

/* `fill` comes last, so a saver that dies before it has only made the block seem more needed. */
static void show_pieces(const struct nudge_bus *bus, const struct unread *batch, struct chain chain)
{
	for (uint32_t block; pop(bus, &chain, &block);) {
		struct label *label = &bus->backlog.labels[block];
		shared64 *readers = backlog_readers(bus, block);

		for (uint32_t i = batch->first; i < batch->first + batch->words; i++) /* [saved] */
			STORE(readers[i], LOAD(readers[i], relaxed) | batch->members[i], release);
		STORE(label->end, batch->position + 1, release); /* [saved] */
		STORE(label->fill, backlog_fill(bus, block) + room_for(bus, batch, chain.count),
		      release); /* [saved] */
	}
}

/*
 * A member may be copying one of our pieces, so the version changes. The member then looks again,
 * and finds those of the saver that won.
 */
static void take_pieces_back(const struct nudge_bus *bus, const struct unread *batch,
                             struct chain chain)
{
	for (uint32_t block; pop(bus, &chain, &block);) {
		uint64_t fill = backlog_fill(bus, block) - room_for(bus, batch, chain.count);

		STORE(bus->backlog.labels[block].fill, fill + FIELD_PUT(1, FILL_VERSION),
		      release); /* [refill] */
	}
}

enum saving nu_saver_save(const struct seat *seat, const struct unread *batch)
{
	struct nudge_bus *bus = seat->bus;
	struct chain chain = {NO_BLOCK, 0};
	enum saving result = SAVED;

	if (write_pieces(seat, batch, &chain)) {
		show_pieces(bus, batch, chain);
		if (log_move_tail(bus, batch->position, batch->position + 1)) {
			spare_make_open(seat, batch->slowest, chain.last);
		} else {
			take_pieces_back(bus, batch, chain);
			result = OVERTAKEN;
		}
	} else {
		result = log_still_has(bus, batch->position) ? NO_ROOM : OVERTAKEN;
	}
	for (uint32_t block; pop(bus, &chain, &block);)
		block_unlock(&bus->backlog.labels[block]);
	return result;
}
