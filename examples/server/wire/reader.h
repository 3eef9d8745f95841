/* reader.h: reading what a client sends, in version 3 of PostgreSQL's wire protocol. */
#ifndef SERVER_READER_H
#define SERVER_READER_H

#include <stdint.h>

#include "wire/error.h"

/* Reads the fields of one message. After a failure, which sets the error, all read as empty. */
struct reader {
	const char *at, *end;
	struct error *error;
	bool failed;
};

struct message {
	char type;   /* 0 for a start-up packet */
	size_t size; /* with its header */
	struct reader body;
};

enum framing {
	FRAME_WHOLE,
	FRAME_PARTIAL,
	FRAME_REFUSED, /* the error says why */
	FRAME_GARBAGE, /* the peer does not speak this protocol, and gets no answer */
};

/* Find the message that starts the @size bytes at @data. A client's first one has no type. */
enum framing frame_startup(const char *data, size_t size, struct message *message,
                           struct error *error);
enum framing frame_password(const char *data, size_t size, struct message *message,
                            struct error *error);
enum framing frame_message(const char *data, size_t size, struct message *message,
                           struct error *error);

/* A big-endian integer of @size bytes. */
uint64_t read_unsigned(struct reader *reader, size_t size);
/* Returns NULL on failure. */
const char *read_bytes(struct reader *reader, size_t size);
/* A string that ends in a NUL and is valid text. */
const char *read_string(struct reader *reader);
/* Whether everything was read, and nothing is left over. */
bool read_end(struct reader *reader);

/* Fails, as PostgreSQL does, unless the @size bytes at @data are valid text. */
bool check_text(const char *data, size_t size, struct error *error);

enum {
	TEXT_FORMAT,
	BINARY_FORMAT
};

/* The format of field @index, from a Bind message's list of none, one for all, or one for each. */
unsigned format_code(const char *codes, size_t count, size_t index);
bool check_format(unsigned code, struct error *error);

#endif
