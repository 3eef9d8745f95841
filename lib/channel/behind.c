/* behind.c: marking a member, and dropping its batches. */
#include "channel/behind.h"

#include "base/bitmap.h"
#include "latch/wake.h"

/* A mark is never moved on while it stands, or a publisher that waits for it would wait longer. */
void nu_behind_mark(struct nudge_bus *bus, uint32_t index, uint64_t position)
{
	struct slot *slot = &bus->slots[index];
	uint64_t mark = LOAD(slot->behind_until, seq_cst); /* [behind] */

	while ((mark > position || !cursor_is_before(LOAD(slot->cursor, seq_cst), mark)) &&
	       !CAS(slot->behind_until, mark, position, seq_cst)) /* [behind] */
		continue;
	bitmap_set(bus->bitmaps[BITMAP_BEHIND], index);
}

/* The slot's next owner starts at the log's end, so a stale @cursor cannot be its own. */
bool nu_behind_drop(struct nudge_bus *bus, nudge_id id, uint64_t cursor, uint64_t position)
{
	uint64_t dropped = cursor_make(position, ACTIVE) | FIELD_MASK(CURSOR_DROPPED);

	if (!CAS(slot_of(bus, id)->cursor, cursor, dropped, seq_cst)) /* [sleep] */
		return false;
	wake_member(bus, id);
	return true;
}
