/*
 * record.h: a message or a gap as bytes, the same in the queues and on the NATS wire.
 * A batch is a run of records of which only the last has RECORD_LAST. A gap is a batch by itself.
 */
#ifndef BRIDGE_RECORD_H
#define BRIDGE_RECORD_H

#include <nudge.h>
#include <stdbool.h>

#include "common/buffer.h"

#define RECORD_LAST 0x1u
#define RECORD_GAP 0x2u
#define RECORD_PREFIX 0x4u

struct record {
	unsigned flags;
	uint64_t tag;
	const void *data;
	size_t size;
	char channel[NUDGE_MAX_CHANNEL + 1];
};

void record_append(struct buffer *buffer, unsigned flags, const char *channel, const void *data,
                   size_t size, uint64_t tag);
void record_append_gap(struct buffer *buffer, const char *channel, bool prefix);
/* Moves @at past one record. False at @end, or if the record is malformed. */
bool record_read(const char **at, const char *end, struct record *record);
/* Where the batch that starts @at ends, or NULL if it is malformed or does not end by @end. */
const char *batch_end(const char *at, const char *end);

#endif
