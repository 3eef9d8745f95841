/* backlog.c: reading the labels and pieces of the backlog's blocks. */
#include "channel/backlog.h"

#include <string.h>

#include "base/bitmap.h"
#include "bus/record.h"

uint32_t nu_backlog_owed_to(const struct nudge_bus *bus, struct label *label, uint64_t *end)
{
	uint64_t before = LOAD(label->owed_to, acquire); /* [label] */
	uint32_t index = FIELD_GET(before, OWED_SLOT);

	*end = LOAD(label->end, acquire);
	if (!*end || LOAD(label->owed_to, acquire) != before || index >= bus->limits.members ||
	    !slot_member(bus, index))
		return NO_SLOT;
	/* [behind] This also puts the member's copying of the block before our overwriting. */
	return LOAD(bus->slots[index].done, seq_cst) < *end ? index : NO_SLOT;
}

bool nu_backlog_next_piece(const struct nudge_bus *bus, struct pieces *walk)
{
	struct piece *piece = &walk->piece;

	/* Past the piece that the label names there is only what a dead saver half wrote. */
	if ((walk->next && piece->position + 1 >= walk->end) || walk->next > MAX_PIECE)
		return false;
	memcpy(piece, walk->data + walk->next, sizeof *piece);
	if (piece->total < sizeof(struct record) || piece->total > bus->layout.max_record ||
	    piece->total % 8 || piece->offset >= piece->total || piece->offset % MAX_PIECE ||
	    backlog_piece_size(piece) > MAX_PIECE - walk->next)
		return false;
	walk->bytes = walk->data + walk->next + sizeof *piece;
	walk->next += sizeof *piece + backlog_piece_size(piece);
	return true;
}

uint64_t nu_backlog_bytes(const struct nudge_bus *bus, uint32_t index)
{
	uint64_t bytes = 0, end;

	for (uint32_t i = 0; i < bus->backlog.count; i++) {
		uint32_t found = nu_backlog_owed_to(bus, &bus->backlog.labels[i], &end);

		if (found == index || (index == ALL_SLOTS && found != NO_SLOT))
			bytes += BLOCK_SIZE;
	}
	return bytes;
}

void nu_backlog_add_users(const struct nudge_bus *bus, uint64_t *slots)
{
	uint64_t end;

	nu_block_add_holders(bus, &bus->backlog, slots);
	for (uint32_t i = 0; i < bus->backlog.count; i++) {
		uint32_t index = nu_backlog_owed_to(bus, &bus->backlog.labels[i], &end);

		if (index != NO_SLOT)
			bitset_set(slots, index);
	}
}
