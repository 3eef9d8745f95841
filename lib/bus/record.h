/*
 * record.h: a batch as it lies in memory.
 *
 *	struct record | struct message, name, payload | struct message, name, payload | ...
 *
 * Each name and each payload ends in a NUL, and is padded with zeros to a multiple of 8 bytes.
 */
#ifndef NUDGE_BUS_RECORD_H
#define NUDGE_BUS_RECORD_H

#include <stddef.h>

#include "base/bits.h"
#include "nudge.h"

struct record {
	union {
		uint64_t volume;   /* in the log: see channel/write/allowance.h */
		uint64_t position; /* in a reader's copy, since only the commit decides it */
	};
	nudge_id sender;
	uint32_t size; /* with this header */
	uint32_t sent; /* bytes that its sender had committed before it: see channel/streak.h */
};

/* In a message's flags: it is a gap for which an earlier gap in its record already stands. */
#define REPEATED_GAP 0x80u

struct message {
	uint64_t tag;
	uint32_t hash;  /* of the name */
	uint32_t size;  /* of the payload */
	uint8_t flags;  /* NUDGE_GAP, NUDGE_PREFIX, NUDGE_TOLD, REPEATED_GAP */
	uint8_t length; /* of the name */
	char name[];
};

/* Where the payload begins in a message whose name has @length bytes. */
static inline size_t record_payload_offset(size_t length)
{
	return round_up(offsetof(struct message, name) + length + 1, 8);
}

/* The room that a message takes, whose name has @length bytes and whose payload has @size. */
static inline size_t record_message_size(size_t length, size_t size)
{
	return record_payload_offset(length) + round_up(size + 1, 8);
}

#endif
