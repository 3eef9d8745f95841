/* owed.c: adding up a member's records in the log, and its pieces in the backlog. */
#include "channel/owed.h"

#include "channel/backlog.h"
#include "channel/cursor.h"
#include "channel/log.h"
#include "channel/scan.h"

static uint64_t count_by_scan(const struct nudge_bus *bus, uint32_t index, uint64_t from,
                              uint64_t end)
{
	struct single_scan single;
	uint64_t bytes = 0;

	nu_scan_begin_single(&single, bus, index, from, end);
	while (nu_scan_next(&single.scan))
		bytes += single.scan.size;
	return bytes;
}

static uint64_t count_by_streak(const struct log *log, const struct streak *streak, uint64_t from)
{
	uint32_t size, before;
	const struct record *first = log_record(log, log_entry_line(log_entry(log, from)), &size);

	RACY_BEGIN();
	before = first ? READ_ONCE(first->sent) : streak->sent;
	RACY_END();
	return (uint32_t)(streak->sent - before);
}

/* Counts what the log has for the member. Returns the position at which that count began. */
static uint64_t count_log(const struct nudge_bus *bus, uint32_t index, const struct streak *streak,
                          struct owed *owed)
{
	uint64_t from;

	do {
		from = max64(cursor_position(owed->cursor), log_tail(bus));
		owed->end = log_end(bus);
		owed->bytes = streak && streak_has(streak, from, owed->end)
		                      ? count_by_streak(&bus->log, streak, from)
		                      : count_by_scan(bus, index, from, owed->end);
	} while (!log_still_has(bus, from));
	owed->pinned = owed->bytes;
	return from;
}

static void count_backlog(const struct nudge_bus *bus, uint32_t index, uint64_t limit,
                          struct owed *owed)
{
	struct pieces walk = {.index = index, .from = cursor_position(owed->cursor)};

	while (walk.from < limit && nu_backlog_find_block(bus, &walk)) {
		uint64_t bytes = 0;

		while (nu_backlog_next_piece(bus, &walk) && walk.place.position < limit)
			bytes += walk.size;
		if (!backlog_still_has(bus, &walk))
			continue; /* with the same block */
		owed->bytes += bytes;
		owed->pinned += bytes ? BLOCK_SIZE : 0;
		walk.block++;
	}
}

struct owed nu_owed_count(const struct nudge_bus *bus, uint32_t index, const struct streak *streak)
{
	struct owed owed = {.cursor = LOAD(bus->slots[index].cursor, seq_cst)}; /* [park] */

	if (cursor_state(owed.cursor) != PARKED)
		count_backlog(bus, index, count_log(bus, index, streak, &owed), &owed);
	return owed;
}
