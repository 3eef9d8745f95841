/* lag.h: how far a member is from the log's end. It is only for reports, and so is relaxed. */
#ifndef NUDGE_CHANNEL_LAG_H
#define NUDGE_CHANNEL_LAG_H

#include "channel/cursor.h"
#include "channel/log.h"

/* The positions from the oldest that @cursor keeps in the log, up to @end. */
static inline uint64_t lag_of_cursor(const struct nudge_bus *bus, uint64_t cursor, uint64_t end)
{
	uint64_t position = max64(cursor_position(cursor), log_tail(bus));

	return cursor_state(cursor) == PARKED ? 0 : end - min64(position, end);
}

static inline uint64_t lag_in_log(const struct nudge_bus *bus, struct slot *slot, uint64_t end)
{
	return lag_of_cursor(bus, LOAD(slot->cursor, relaxed), end);
}

/* The same, but from the oldest that the member has not read, which may be in its backlog. */
static inline uint64_t lag_with_backlog(const struct nudge_bus *bus, struct slot *slot,
                                        uint64_t end)
{
	uint64_t cursor = LOAD(slot->cursor, relaxed);

	if (!cursor_was_moved(cursor))
		return lag_of_cursor(bus, cursor, end);
	return end - min64(LOAD(slot->done, relaxed), end);
}

#endif
