/* lag.h: how far a member is from the log's end. It is only for reports, and so is relaxed. */
#ifndef NUDGE_CHANNEL_LAG_H
#define NUDGE_CHANNEL_LAG_H

#include "channel/cursor.h"
#include "channel/log.h"

/* How many positions lie from the cursor of @slot up to @end, or 0 if it is PARKED. */
static inline uint64_t lag_in_all(struct slot *slot, uint64_t end)
{
	uint64_t cursor = LOAD(slot->cursor, relaxed);

	return cursor_is_before(cursor, end) ? end - cursor_position(cursor) : 0;
}

/* The same, without those below tail. */
static inline uint64_t lag_in_log(const struct nudge_bus *bus, struct slot *slot, uint64_t end)
{
	return min64(lag_in_all(slot, end), end - min64(log_tail(bus), end));
}

#endif
