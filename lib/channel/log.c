/* log.c: announcing a batch. Whoever finds that half done finishes it. */
#include "channel/log.h"

#include "channel/filter.h"

static void unpark(struct slot *slot, uint64_t position)
{
	uint64_t cursor = LOAD(slot->cursor, seq_cst); /* [park] */

	/* Retry: a PARKING member that beats our CAS may not have seen the entry. */
	while (cursor_state(cursor) < ACTIVE && cursor_position(cursor) <= position) {
		uint64_t from = cursor_state(cursor) == PARKED ? position : cursor_position(cursor);

		if (CAS(slot->cursor, cursor, cursor_at(from, ACTIVE),
		        seq_cst)) /* [park] [sleep] */
			break;
	}
}

void nu_log_announce(struct nudge_bus *bus, uint64_t position, uint32_t word, uint64_t members)
{
	uint64_t idle = members & LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst); /* [park] */
	uint32_t index;

	FOR_EACH_BIT(index, word * 64, idle)
		unpark(&bus->slots[index], position);
}

static bool anyone_idle(const struct nudge_bus *bus, uint32_t words)
{
	for (uint32_t word = 0; word < words; word++)
		if (LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst) & /* [park] [filter] */
		    LOAD(bus->bitmaps[BITMAP_SUBSCRIBERS][word], seq_cst))
			return true;
	return false;
}

static void announce_for_another(struct nudge_bus *bus, uint64_t position, uint64_t entry)
{
	uint32_t words = words_used(bus), size;
	const struct record *record =
		anyone_idle(bus, words) ? log_record(&bus->log, entry, &size) : NULL;

	if (record) {
		uint64_t members[MAX_WORDS];

		nu_filter_match(bus, messages_of(record, size), words, members);
		for (uint32_t word = 0; word < words; word++)
			nu_log_announce(bus, position, word, members[word]);
	}
	log_advance(bus, position);
}

void nu_log_help(struct nudge_bus *bus)
{
	uint64_t head = log_head(bus), entry = log_entry(&bus->log, head);

	if (entry_is(&bus->log, entry, head))
		announce_for_another(bus, head, entry);
}
