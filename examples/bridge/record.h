/* SPDX-License-Identifier: MIT */
/*
 * record.h: a message or a gap as bytes, the same in the queues and on the NATS wire.
 * A batch is a run of records of which only the last has RECORD_LAST. A gap is a batch by itself.
 */
#ifndef RECORD_H
#define RECORD_H

#include <nudge.h>

#include <stdbool.h>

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

struct buffer {
	uint8_t *data;
	size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_free(struct buffer *buffer);

/* Big-endian numbers of @width bytes. Reading moves @at past it. */
void number_append(struct buffer *buffer, uint64_t value, int width);
uint64_t number_read(const uint8_t **at, int width);

void record_append(struct buffer *buffer, unsigned flags, const char *channel, const void *data,
                   size_t size, uint64_t tag);
void record_append_gap(struct buffer *buffer, const char *channel, bool prefix);
/* Moves @at past one record. False at @end, or if the record is malformed. */
bool record_read(const uint8_t **at, const uint8_t *end, struct record *record);
/* Where the batch that starts @at ends, or NULL if it is malformed or does not end by @end. */
const uint8_t *batch_end(const uint8_t *at, const uint8_t *end);

#endif
