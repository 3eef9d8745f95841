/*
 * reader.c: finds the messages in the input, and the fields in a message. No length from a client
 * is used unchecked.
 */
#include "wire/reader.h"

#include <string.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "common/big_endian.h"

/* PostgreSQL takes a greater length as a sign that it has lost its place in the input. */
enum {
	LONGEST_SMALL = 10000,
	LONGEST_LARGE = 0x3ffffffe, /* for the types that carry SQL or data */
};

/* A message's length stands at @offset, and counts itself and what follows. */
static enum framing frame(const char *data, size_t size, size_t offset, size_t least, size_t most,
                          struct message *message, struct error *error)
{
	if (size < offset + 4)
		return FRAME_PARTIAL;

	size_t length = big_endian_load(data + offset, 4);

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

enum framing frame_password(const char *data, size_t size, struct message *message,
                            struct error *error)
{
	if (size == 0)
		return FRAME_PARTIAL;
	if (data[0] == 'p')
		return frame(data, size, 1, 4, MAX_PASSWORD_MESSAGE, message, error);
	error_set(error, PROTOCOL_VIOLATION, "expected SASL response, got message type %d",
	          (unsigned char)data[0]);
	return FRAME_REFUSED;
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

	return bytes ? big_endian_load(bytes, size) : 0;
}

bool check_text(const char *data, size_t size, struct error *error)
{
	size_t valid = utf8_span(data, size);

	return valid == size ||
	       fail(error, INVALID_ENCODING, "invalid byte sequence for encoding \"UTF8\": 0x%02x",
	            (unsigned char)data[valid]);
}

const char *read_string(struct reader *reader)
{
	const char *text = reader->at, *end = memchr(text, 0, reader->end - text);

	if (!end || reader->failed) {
		malformed(reader, "invalid string in message");
		return "";
	}
	reader->at = end + 1;
	reader->failed = !check_text(text, end - text, reader->error);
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
	return count == 0 ? TEXT_FORMAT : big_endian_load(codes + (count == 1 ? 0 : 2 * index), 2);
}

bool check_format(unsigned code, struct error *error)
{
	return code <= BINARY_FORMAT ||
	       fail(error, INVALID_VALUE, "unsupported format code: %u", code);
}
