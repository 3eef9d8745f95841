/* commit.h: giving a record its position in the log, which is the moment that it is published. */
#ifndef NUDGE_CHANNEL_COMMIT_H
#define NUDGE_CHANNEL_COMMIT_H

#include <errno.h>

#include "channel/announce.h"
#include "channel/log.h"

/*
 * Publishers that take turns pass two cache lines back and forth for every batch. So one that meets
 * another pauses this many times, for up to a microsecond, while the other commits a series.
 */
#define GIVE_WAY 16

/*
 * Commits @record at the next @position, which the caller must then announce. Returns 0; -EAGAIN if
 * that would be @capacity or more past tail; or -EBADMSG. Each lost race is another publisher's
 * progress.
 */
static inline int commit_record(struct nudge_bus *bus, const struct record *record, uint8_t region,
                                uint64_t capacity, uint64_t *position)
{
	const struct log copy = bus->log, *log = &copy; /* a local copy stays in registers */

	for (;;) {
		uint64_t head = log_head(bus), entry = log_entry(log, head);

		if (unlikely(!log_entry_is_empty(log, entry, head))) {
			cpu_pause(GIVE_WAY);
			nu_announce_unfinished(bus);
			if (log_head(bus) == head) /* then the entry is neither empty nor filled */
				return -EBADMSG;
		} else if (unlikely(head >= log_tail(bus) + capacity)) {
			return -EAGAIN;
		} else if (log_fill(log, head, entry, record, region)) {
			*position = head;
			return 0;
		} else {
			cpu_pause(GIVE_WAY);
		}
	}
}

#endif
