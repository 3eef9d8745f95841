/* commit.h: giving a record its position in the log, which is the moment that it is published. */
#ifndef NUDGE_CHANNEL_COMMIT_H
#define NUDGE_CHANNEL_COMMIT_H

#include <errno.h>

#include "channel/announce.h"
#include "channel/log.h"

/*
 * Commits @record at the next @position, unless that would be @capacity or more past tail
 * (-EAGAIN). The caller must then announce it. Each lost race is another publisher's progress.
 */
static inline int commit_record(struct nudge_bus *bus, const struct record *record, uint8_t region,
                                uint64_t capacity, uint64_t *position)
{
	const struct log *log = &bus->log;

	for (;;) {
		uint64_t head = log_head(bus), entry = log_entry(log, head);

		if (unlikely(!log_entry_is_empty(log, entry, head))) {
			nu_announce_unfinished(bus);
			if (log_head(bus) == head) /* then the entry is neither empty nor filled */
				return -EBADMSG;
		} else if (unlikely(head >= log_tail(bus) + capacity)) {
			return -EAGAIN;
		} else if (log_fill(log, head, entry, record, region)) {
			*position = head;
			return 0;
		}
	}
}

#endif
