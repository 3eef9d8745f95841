/* reply.c: a reply is a type byte, a length that counts itself, and the fields of that type. */
#include "wire/reply.h"

#include <stdio.h>

#include "base/utf8.h"
#include "common/escape.h"

enum {
	TYPE_SIZE = 1,
	LENGTH_SIZE = 4,
	PID_SIZE = 4,
};

size_t reply_begin(struct buffer *out, enum reply type)
{
	char header[TYPE_SIZE + LENGTH_SIZE] = {(char)type};

	buffer_append(out, header, sizeof header);
	return out->size - sizeof header;
}

void reply_end(struct buffer *out, size_t mark)
{
	big_endian_store(out->data + mark + TYPE_SIZE, out->size - mark - TYPE_SIZE, LENGTH_SIZE);
}

void put_string(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text) + 1);
}

void reply_bare(struct buffer *out, enum reply type)
{
	reply_end(out, reply_begin(out, type));
}

static void put_field(struct buffer *out, char field, const char *text)
{
	buffer_append(out, &field, 1);
	put_string(out, text);
}

void reply_error(struct buffer *out, enum reply type, const char *severity,
                 const struct error *error)
{
	size_t mark = reply_begin(out, type);

	put_field(out, 'S', severity);
	put_field(out, 'V', severity);
	put_field(out, 'C', error->code);
	put_field(out, 'M', error->message);
	if (error->hint)
		put_field(out, 'H', error->hint);
	if (error->position) {
		char digits[24];

		snprintf(digits, sizeof digits, "%zu", error->position);
		put_field(out, 'P', digits);
	}
	put_integer(out, 0, 1);
	reply_end(out, mark);
}

void reply_notification(struct buffer *out, uint32_t pid, const char *channel, const char *payload,
                        size_t size)
{
	size_t mark = reply_begin(out, NOTIFICATION);

	put_integer(out, pid, PID_SIZE);
	put_string(out, channel);
	if (utf8_span(payload, size) == size) {
		buffer_append(out, payload, size);
	} else {
		buffer_append(out, "\\x", 2);
		escape_hex(buffer_reserve(out, 2 * size), payload, size);
		out->size += 2 * size;
	}
	put_integer(out, 0, 1);
	reply_end(out, mark);
}
