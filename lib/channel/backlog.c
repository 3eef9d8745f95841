/* backlog.c: reading the labels and pieces of the backlog's blocks. */
#include "channel/backlog.h"

#include <string.h>

#include "base/bitmap.h"
#include "channel/cursor.h"

/* The block's readers in word @word of its bitmap, or none if it is empty. */
static uint64_t readers_in(const struct nudge_bus *bus, uint32_t block, uint32_t word)
{
	if (!backlog_used(backlog_fill(bus, block)))
		return 0;
	return LOAD(backlog_readers(bus, block)[word], acquire) & /* [saved] */
	       bus_slot_bits(bus, word);
}

/* A cursor that has moved on also puts its member's copying of the block before our overwriting. */
static bool is_needed_by(const struct nudge_bus *bus, uint32_t block, uint32_t index)
{
	return slot_member(bus, index) &&
	       cursor_is_before(LOAD(bus->slots[index].cursor, seq_cst), /* [behind] */
	                        block_end(&bus->backlog.labels[block]));
}

bool nu_backlog_is_spent(const struct nudge_bus *bus, uint32_t block)
{
	for (uint32_t word = 0, words = bus_words_used(bus), index; word < words; word++)
		FOR_EACH_BIT(index, word * 64, readers_in(bus, block, word))
			if (is_needed_by(bus, block, index))
				return false;
	return true;
}

uint32_t nu_backlog_count_unspent(const struct nudge_bus *bus)
{
	uint32_t unspent = 0;

	for (uint32_t block = 0, blocks = backlog_blocks(bus); block < blocks; block++)
		unspent += !nu_backlog_is_spent(bus, block);
	return unspent;
}

void nu_backlog_add_readers(const struct nudge_bus *bus, uint64_t *slots)
{
	uint32_t words = bus_words_used(bus), index;

	for (uint32_t block = 0, blocks = backlog_blocks(bus); block < blocks; block++)
		for (uint32_t word = 0; word < words; word++)
			FOR_EACH_BIT(index, word * 64, readers_in(bus, block, word) & ~slots[word])
				if (is_needed_by(bus, block, index))
					bitset_set(slots, index);
}

bool nu_backlog_find_block(const struct nudge_bus *bus, struct pieces *walk)
{
	uint32_t word = walk->index / 64, blocks = backlog_blocks(bus);

	for (uint32_t block = walk->block; block < blocks; block++)
		if (LOAD(backlog_readers(bus, block)[word], acquire) & bit_of(walk->index) &&
		    block_end(&bus->backlog.labels[block]) > walk->from) { /* [saved] */
			walk->block = block;
			walk->fill = backlog_fill(bus, block);
			walk->next = 0;
			return true;
		}
	return false;
}

/* Steps to the next piece, whoever it is for, and says whether it @is_ours. */
static bool step(const struct nudge_bus *bus, struct pieces *walk, bool *is_ours)
{
	const char *at = block_data(&bus->backlog, walk->block) + walk->next;
	uint32_t left = backlog_used(walk->fill) - walk->next;
	struct piece piece;
	uint64_t members = 0;

	if (left < sizeof piece)
		return false;
	memcpy(&piece, at, sizeof piece);
	uint32_t words = FIELD_GET(piece.shape, SHAPE_WORDS), header = sizeof piece + 8 * words;
	uint32_t word = walk->index / 64 - (uint32_t)FIELD_GET(piece.shape, SHAPE_FIRST);
	uint32_t number = FIELD_GET(piece.shape, SHAPE_NUMBER);

	if (piece.total < sizeof(struct record) || piece.total > bus->layout.max_record ||
	    piece.total % 8 || number * backlog_max_piece(bus) >= piece.total ||
	    header + backlog_piece_size(bus, piece.total, number) > left)
		return false;
	if (word < words) /* one below the range has wrapped, and fails this too */
		memcpy(&members, at + sizeof piece + 8 * (size_t)word, 8);
	*is_ours = members & bit_of(walk->index) && piece.position >= walk->from;
	walk->place = (struct place){piece.position, number};
	walk->total = piece.total;
	walk->size = backlog_piece_size(bus, piece.total, number);
	walk->bytes = at + header;
	walk->next += header + walk->size;
	return true;
}

bool nu_backlog_next_piece(const struct nudge_bus *bus, struct pieces *walk)
{
	bool is_ours = false;

	RACY_BEGIN();
	while (!is_ours && step(bus, walk, &is_ours))
		continue;
	RACY_END();
	return is_ours;
}
