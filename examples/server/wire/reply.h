/* reply.h: writing what a client is sent, in version 3 of PostgreSQL's wire protocol. */
#ifndef SERVER_REPLY_H
#define SERVER_REPLY_H

#include "common/buffer.h"
#include "wire/error.h"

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

/* Start a reply, whose fields follow. Returns the mark for reply_end(), which sets its length. */
size_t reply_begin(struct buffer *out, enum reply type);
void reply_end(struct buffer *out, size_t mark);

static inline void put_integer(struct buffer *out, uint64_t value, size_t width)
{
	buffer_append_number(out, value, width);
}

/* The NUL is written too. */
void put_string(struct buffer *out, const char *text);

/* Each of these writes a whole reply. */

/* A reply that has no fields. */
void reply_bare(struct buffer *out, enum reply type);
/* @type is ERROR_RESPONSE or NOTICE_RESPONSE. */
void reply_error(struct buffer *out, enum reply type, const char *severity,
                 const struct error *error);
/* A payload that is not text, as a C program may publish, is written as PostgreSQL shows bytea. */
void reply_notification(struct buffer *out, uint32_t pid, const char *channel, const char *payload,
                        size_t size);

#endif
