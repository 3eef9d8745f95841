/* protocol.c: framing, and the fields inside a frame. No length from a client is used unchecked. */
#include "wire/protocol.h"

#include <stdio.h>

#include "base/config.h"
#include "wire/utf8.h"

/* PostgreSQL takes longer messages than these for a loss of framing. */
enum {
	LONGEST_SMALL = 10000,
	LONGEST_LARGE = 0x3ffffffe
};

static uint64_t big_endian(const char *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | (unsigned char)bytes[i];
	return value;
}

/* @offset is that of the length, which counts itself and what follows. */
static enum framing frame(const char *data, size_t size, size_t offset, size_t least, size_t most,
                          struct message *message, struct error *error)
{
	if (size < offset + 4)
		return FRAME_PARTIAL;

	size_t length = big_endian(data + offset, 4);

	if (length < least || length > most) {
		error_set(error, PROTOCOL_VIOLATION, "invalid message length %zu", length);
		return FRAME_GARBAGE;
	}
	if (length > MAX_MESSAGE) {
		error_set(error, LIMIT_EXCEEDED,
		          "a message of %zu bytes exceeds the limit of %d MiB", length,
		          MAX_MESSAGE / MIB);
		return FRAME_REFUSED;
	}
	if (size < offset + length)
		return FRAME_PARTIAL;
	message->type = offset ? data[0] : 0;
	message->size = offset + length;
	message->body = (struct reader){data + offset + 4, data + offset + length, error, false};
	return FRAME_WHOLE;
}

enum framing frame_startup(const char *data, size_t size, struct message *message,
                           struct error *error)
{
	return frame(data, size, 0, 8, MAX_STARTUP + 4, message, error);
}

enum framing frame_message(const char *data, size_t size, struct message *message,
                           struct error *error)
{
	if (size == 0)
		return FRAME_PARTIAL;
	if (data[0] && strchr("QBPFd", data[0]))
		return frame(data, size, 1, 4, LONGEST_LARGE, message, error);
	if (data[0] && strchr("SEDHCXcf", data[0]))
		return frame(data, size, 1, 4, LONGEST_SMALL, message, error);
	error_set(error, PROTOCOL_VIOLATION, "invalid frontend message type %d",
	          (unsigned char)data[0]);
	return FRAME_REFUSED;
}

static void malformed(struct reader *reader, const char *why)
{
	if (!reader->failed)
		error_set(reader->error, PROTOCOL_VIOLATION, "%s", why);
	reader->failed = true;
}

const char *read_bytes(struct reader *reader, size_t size)
{
	if (size > (size_t)(reader->end - reader->at))
		malformed(reader, "insufficient data left in message");
	if (reader->failed)
		return NULL;
	reader->at += size;
	return reader->at - size;
}

uint64_t read_unsigned(struct reader *reader, size_t size)
{
	const char *bytes = read_bytes(reader, size);

	return bytes ? big_endian(bytes, size) : 0;
}

const char *read_string(struct reader *reader)
{
	const char *text = reader->at, *end = memchr(text, 0, reader->end - text);

	if (!end || reader->failed) {
		malformed(reader, "invalid string in message");
		return "";
	}
	reader->at = end + 1;
	reader->failed = !utf8_check(text, end - text, reader->error);
	return reader->failed ? "" : text;
}

bool read_end(struct reader *reader)
{
	if (reader->at != reader->end)
		malformed(reader, "invalid message format");
	return !reader->failed;
}

unsigned format_code(const char *codes, size_t count, size_t index)
{
	return count == 0 ? TEXT_FORMAT : big_endian(codes + (count == 1 ? 0 : 2 * index), 2);
}

bool check_format(unsigned code, struct error *error)
{
	return code <= BINARY_FORMAT ||
	       fail(error, INVALID_VALUE, "unsupported format code: %u", code);
}

static void store_big_endian(char *bytes, uint64_t value, size_t size)
{
	for (; size > 0; value >>= 8)
		bytes[--size] = (char)value;
}

size_t reply_begin(struct buffer *out, enum reply type)
{
	char header[5] = {(char)type};

	buffer_append(out, header, sizeof header);
	return out->size - sizeof header;
}

void reply_end(struct buffer *out, size_t mark)
{
	store_big_endian(out->data + mark + 1, out->size - mark - 1, 4);
}

void put_integer(struct buffer *out, uint64_t value, size_t size)
{
	char bytes[sizeof value];

	store_big_endian(bytes, value, size);
	buffer_append(out, bytes, size);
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
	if (error->position) {
		char digits[24];

		snprintf(digits, sizeof digits, "%zu", error->position);
		put_field(out, 'P', digits);
	}
	put_integer(out, 0, 1);
	reply_end(out, mark);
}
