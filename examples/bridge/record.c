/* SPDX-License-Identifier: MIT */
/*
 * record.c: flags (1 byte), name length (1), payload size (4), tag (8), name, payload.
 * Records come from the network, so reading trusts none of their fields.
 */
#include "record.h"

#include "channels.h"
#include "log.h"

#include <stdlib.h>
#include <string.h>

#define HEADER_SIZE 14

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (size == 0)
		return;
	if (size > buffer->capacity - buffer->size) {
		buffer->capacity = buffer->size + size + buffer->size / 2;
		buffer->data = must(realloc(buffer->data, buffer->capacity));
	}
	memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void number_append(struct buffer *buffer, uint64_t value, int width)
{
	uint8_t bytes[sizeof value];

	for (int i = width; i-- > 0; value >>= 8)
		bytes[i] = (uint8_t)value;
	buffer_append(buffer, bytes, width);
}

uint64_t number_read(const uint8_t **at, int width)
{
	uint64_t value = 0;

	while (width-- > 0)
		value = value << 8 | *(*at)++;
	return value;
}

void record_append(struct buffer *buffer, unsigned flags, const char *channel, const void *data,
                   size_t size, uint64_t tag)
{
	size_t length = strlen(channel);

	number_append(buffer, flags, 1);
	number_append(buffer, length, 1);
	number_append(buffer, size, 4);
	number_append(buffer, tag, 8);
	buffer_append(buffer, channel, length);
	buffer_append(buffer, data, size);
}

void record_append_gap(struct buffer *buffer, const char *channel, bool prefix)
{
	record_append(buffer, RECORD_GAP | RECORD_LAST | (prefix ? RECORD_PREFIX : 0), channel,
	              NULL, 0, 0);
}

bool record_read(const uint8_t **at, const uint8_t *end, struct record *record)
{
	if (end - *at < HEADER_SIZE)
		return false;
	record->flags = number_read(at, 1);

	size_t length = number_read(at, 1);

	record->size = number_read(at, 4);
	record->tag = number_read(at, 8);
	if ((uint64_t)length + record->size > (uint64_t)(end - *at) || memchr(*at, 0, length))
		return false;
	memcpy(record->channel, *at, length);
	record->channel[length] = '\0';
	record->data = *at + length;
	*at += length + record->size;
	return true;
}

const uint8_t *batch_end(const uint8_t *at, const uint8_t *end)
{
	struct record record;

	for (bool first = true; record_read(&at, end, &record); first = false) {
		bool last = record.flags & RECORD_LAST;

		if (record.flags & RECORD_GAP && !(first && last))
			return NULL;
		if (record.flags & RECORD_PREFIX && !is_prefix(record.channel))
			return NULL;
		if (last)
			return at;
	}
	return NULL;
}
