/* limits.h: the limits that no option changes. docs/server.md says what happens past each. */
#ifndef SERVER_LIMITS_H
#define SERVER_LIMITS_H

#include "common/channel_name.h"
#include "common/macros.h"

/* These, and MAX_SQL_NAME, are as in PostgreSQL. */
enum {
	MAX_PAYLOAD = 7999,
	MAX_STARTUP = 10000,
	MAX_COLUMNS = 1664,
	MAX_PARAMETERS = 65535,
	MAX_DIMENSIONS = 6, /* of an array */
	MAX_VARIADIC = 100, /* arguments of concat() */
};

/* For the server. */
enum {
	MAX_DATABASES = 256, /* that get a gap on a bus that it has moved to */
};

/* For clients that have not logged in. */
enum {
	MAX_PASSWORD_MESSAGE = 1024,
	MAX_STRANGER_INPUT = 64 * KIB, /* in all, with a TLS handshake */
	MAX_STRANGERS = 1024,          /* in a worker that serves many */
	MAX_FORKED_STRANGERS = 128,    /* in all, with --workers per-connection */
};

/* For each connection. */
enum {
	MAX_MESSAGE = 32 * MIB,
	MAX_RESULT = 32 * MIB,
	MAX_TRANSACTION = 16 * MIB,      /* of notifications; and of settings to undo */
	MAX_NAMED_TRANSACTION = 4 * MIB, /* on a named bus, whose memory is reserved at once */
	MAX_PREPARED = 64 * MIB,         /* of statements and portals together */
	MAX_STATEMENTS = 50000,
	MAX_PORTALS = 10000,
	MAX_SAVEPOINTS = 50000,
	MAX_CHANNELS = 100000,
	MAX_SETTINGS = 1000,
	MAX_SETTING = 4095,       /* bytes in a value */
	MAX_TOKENS = 100000,      /* in a statement */
	MAX_NESTING = 200,        /* of an expression; and of JSON */
	MAX_COMPOUND = 16 * MIB,  /* the text of an array or a JSON value */
	MAX_ELEMENTS = 1000000,   /* in either, at any depth */
	MAX_FROM_COLUMNS = 16,    /* and as many functions that return sets */
	MAX_WORK = 128 * MIB,     /* of values that a statement handles, over all its rows */
	OUTPUT_PAUSE = 64 * 1024, /* unsent bytes at which a connection's queries wait */
};

#endif
