/*
 * record.c: writes and reads records: flags (1 byte), name length (1), payload size (4), tag (8),
 * name, payload. Records come from the network, so reading trusts none of their fields.
 */
#include "record.h"

#include <string.h>

#include "common/channel_name.h"

#define HEADER_SIZE 14

void record_append(struct buffer *buffer, unsigned flags, const char *channel, const void *data,
                   size_t size, uint64_t tag)
{
	size_t length = strlen(channel);

	buffer_append_number(buffer, flags, 1);
	buffer_append_number(buffer, length, 1);
	buffer_append_number(buffer, size, 4);
	buffer_append_number(buffer, tag, 8);
	buffer_append(buffer, channel, length);
	buffer_append(buffer, data, size);
}

void record_append_gap(struct buffer *buffer, const char *channel, bool prefix)
{
	record_append(buffer, RECORD_GAP | RECORD_LAST | (prefix ? RECORD_PREFIX : 0), channel,
	              NULL, 0, 0);
}

bool record_read(const char **at, const char *end, struct record *record)
{
	if (end - *at < HEADER_SIZE)
		return false;
	record->flags = big_endian_take(at, 1);

	size_t length = big_endian_take(at, 1);

	record->size = big_endian_take(at, 4);
	record->tag = big_endian_take(at, 8);
	if ((uint64_t)length + record->size > (uint64_t)(end - *at) || memchr(*at, 0, length))
		return false;
	memcpy(record->channel, *at, length);
	record->channel[length] = '\0';
	record->data = *at + length;
	*at += length + record->size;
	return true;
}

const char *batch_end(const char *at, const char *end)
{
	struct record record;

	for (bool first = true; record_read(&at, end, &record); first = false) {
		bool last = record.flags & RECORD_LAST;

		if (record.flags & RECORD_GAP && !(first && last))
			return NULL;
		if (record.flags & RECORD_PREFIX && !is_channel_prefix(record.channel))
			return NULL;
		if (last)
			return at;
	}
	return NULL;
}
