/* protocol.h: the messages of PostgreSQL's wire protocol, version 3, as bytes. */
#ifndef SERVER_PROTOCOL_H
#define SERVER_PROTOCOL_H

#include <stdint.h>

#include "base/alloc.h"
#include "wire/error.h"

/* == From the client == */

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

enum framing frame_startup(const char *data, size_t size, struct message *message,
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

enum {
	TEXT_FORMAT,
	BINARY_FORMAT
};

/* The format of field @index, from a Bind message's list of none, one for all, or one for each. */
unsigned format_code(const char *codes, size_t count, size_t index);
bool check_format(unsigned code, struct error *error);

/* == To the client == */

enum reply {
	PARSE_COMPLETE = '1',
	BIND_COMPLETE = '2',
	CLOSE_COMPLETE = '3',
	NOTIFICATION = 'A',
	COMMAND_COMPLETE = 'C',
	DATA_ROW = 'D',
	ERROR_RESPONSE = 'E',
	EMPTY_QUERY = 'I',
	BACKEND_KEY = 'K',
	NOTICE_RESPONSE = 'N',
	AUTHENTICATION = 'R',
	PARAMETER_STATUS = 'S',
	ROW_DESCRIPTION = 'T',
	READY_FOR_QUERY = 'Z',
	NO_DATA = 'n',
	PORTAL_SUSPENDED = 's',
	PARAMETER_DESCRIPTION = 't',
	NEGOTIATE_VERSION = 'v',
};

/* Returns the mark for reply_end(), which fills in the length. */
size_t reply_begin(struct buffer *out, enum reply type);
void reply_end(struct buffer *out, size_t mark);
void put_integer(struct buffer *out, uint64_t value, size_t size);
void put_string(struct buffer *out, const char *text);

void reply_bare(struct buffer *out, enum reply type);
void reply_error(struct buffer *out, enum reply type, const char *severity,
                 const struct error *error);

#endif
