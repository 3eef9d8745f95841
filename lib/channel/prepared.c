/* prepared.c: turning a prepared record into gaps, in steps that another reaper can repeat. */
#include "channel/prepared.h"

#include "channel/commit.h"
#include "channel/filter.h"

/* The channels of one batch that are told apart. Any more may each get several gaps. */
#define MAX_DISTINCT 512

void nu_prepared_set(const struct seat *seat, const struct record *record)
{
	const uint64_t asked = FIELD_MASK(PATROL_NEEDED) | FIELD_MASK(PATROL_RENEWED);
	shared64 *patrol = &seat->bus->header->patrol;
	uint64_t prepared = FIELD_PUT(id_generation(seat->id), PREPARED_GENERATION) |
	                    FIELD_PUT(log_line_of(&seat->bus->log, record), PREPARED_LINE);

	STORE(seat->slot->prepared, prepared, seq_cst); /* [prepared] */
	if ((LOAD(*patrol, seq_cst) & asked) != asked)
		FETCH_OR(*patrol, asked, seq_cst);
}

/*
 * The channels seen so far: a hash table of the offsets of their first messages, in which 0 is an
 * empty place. It is on the stack, because neither a reaper nor a leaver may fail to allocate.
 */
struct seen {
	uint32_t offsets[2 * MAX_DISTINCT];
	uint32_t count;
};

/* Whether the channel of @view has been @seen. If not, it is added while there is room. */
static bool is_repeat(struct seen *seen, struct messages all, const struct view *view)
{
	const uint32_t size = sizeof seen->offsets / sizeof *seen->offsets;
	uint32_t at = view->key.hash % size;
	struct view earlier;

	for (; seen->offsets[at]; at = (at + 1) % size) {
		struct messages from_there = {all.base, seen->offsets[at], all.size};

		if (messages_next(&from_there, &earlier) && key_equal(&earlier.key, &view->key))
			return true;
	}
	if (seen->count < MAX_DISTINCT) {
		seen->offsets[at] = (uint32_t)((const char *)view->message - all.base);
		seen->count++;
	}
	return false;
}

/* Only flags change, so a record that was half done is as good as one that was not begun. */
void nu_prepared_make_gaps(struct record *record, uint32_t size)
{
	struct seen seen = {0};
	struct view view;

	for (struct messages walk = messages_of(record, size); messages_next(&walk, &view);)
		((struct message *)view.message)->flags =
			NUDGE_GAP | (is_repeat(&seen, walk, &view) ? REPEATED_GAP : 0);
}

/*
 * The member, or an earlier reaper, may have died between committing the record at @line and
 * marking it logged. No older entry can name the same line, since that memory was spent when the
 * record was written. If tail has passed the entry we cannot know, and its readers get a gap that
 * they did not need.
 */
static bool is_in_log(const struct nudge_bus *bus, uint32_t line)
{
	const struct log *log = &bus->log;
	uint64_t end = log_end(bus);

	for (uint64_t position = end; position > 0 && end - position < log->size; position--) {
		uint64_t entry = log_entry(log, position - 1);

		if (position <= log_tail(bus))
			break;
		if (log_entry_is(log, entry, position - 1) && log_entry_line(entry) == line)
			return true;
	}
	return false;
}

void nu_prepared_commit_gaps(struct nudge_bus *bus, nudge_id id)
{
	struct slot *slot = slot_of(bus, id);
	uint64_t prepared = LOAD(slot->prepared, seq_cst), position; /* [prepared] */
	uint32_t line = FIELD_GET(prepared, PREPARED_LINE), size;
	struct record *record = (struct record *)log_record(&bus->log, line, &size);

	if (FIELD_GET(prepared, PREPARED_LOGGED) || !record || record->sender != id ||
	    is_in_log(bus, line))
		return;
	FENCE(release); /* [recycle] A slow reader that copies what we write next must see the tail
	                   that we read. */
	nu_prepared_make_gaps(record, size);
	if (!commit_record(bus, record, ANY_REGION, bus->log.size, &position))
		prepared_mark_logged(slot);
}
