/* announce.c: unparking a batch's readers. */
#include "channel/announce.h"

#include "channel/cursor.h"
#include "channel/filter.h"
#include "channel/log.h"

/* A failed CAS is tried again: a PARKING member that beat it may not have seen the batch. */
static void unpark(struct slot *slot, uint64_t position)
{
	uint64_t cursor = LOAD(slot->cursor, seq_cst); /* [park] */

	while (cursor_state(cursor) < ACTIVE && cursor_position(cursor) <= position) {
		/* Only a member that has finished parking is known to want nothing in between. */
		uint64_t from = cursor_state(cursor) == PARKED ? position : cursor_position(cursor);

		/* [park] [sleep] An ACTIVE cursor is the news that the member is woken for. */
		if (CAS(slot->cursor, cursor, cursor_make(from, ACTIVE), seq_cst))
			break;
	}
}

void nu_announce_unpark(struct nudge_bus *bus, uint64_t position, uint32_t word, uint64_t members)
{
	uint64_t idle = members & LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst); /* [park] */
	uint32_t index;

	FOR_EACH_BIT(index, word * 64, idle)
		unpark(&bus->slots[index], position);
}

static bool any_subscriber_is_idle(const struct nudge_bus *bus, uint32_t words)
{
	for (uint32_t word = 0; word < words; word++)
		if (LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst) &       /* [park] */
		    LOAD(bus->bitmaps[BITMAP_SUBSCRIBERS][word], seq_cst)) /* [filter] */
			return true;
	return false;
}

/* We do not have the publisher's audience, so we ask the filter about each of its messages. */
static void announce_from_record(struct nudge_bus *bus, uint64_t position, uint64_t entry)
{
	uint32_t words = bus_words_used(bus), size;
	uint64_t members[MAX_WORDS];

	/* A batch in ANY_REGION may be told to a member that has no subscription. */
	if (log_entry_region(entry) != ANY_REGION && !any_subscriber_is_idle(bus, words))
		return;
	const struct record *record = log_record(&bus->log, log_entry_line(entry), &size);

	if (!record)
		return;
	nu_filter_match(bus, messages_of(record, size), words, members);
	for (uint32_t word = 0; word < words; word++)
		nu_announce_unpark(bus, position, word, members[word]);
}

void nu_announce_unfinished(struct nudge_bus *bus)
{
	uint64_t head = log_head(bus), entry = log_entry(&bus->log, head);

	if (!log_entry_is(&bus->log, entry, head))
		return;
	announce_from_record(bus, head, entry);
	log_advance_head(bus, head);
}
