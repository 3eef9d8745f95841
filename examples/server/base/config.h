/* config.h: what the command line chooses, and the limits that it does not. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MIB (1024 * 1024)

/* As in PostgreSQL. */
enum {
	MAX_NAME = 63, /* bytes */
	MAX_PAYLOAD = 7999,
	MAX_STARTUP = 10000,
	MAX_COLUMNS = 1664,
	MAX_PARAMETERS = 65535,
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
	MAX_SETTING = 4095,  /* bytes in a value */
	MAX_TOKENS = 100000, /* in a statement */
	MAX_NESTING = 200,
	OUTPUT_PAUSE = 64 * 1024, /* unsent bytes at which a connection's queries wait */
};

struct config {
	unsigned port;
	unsigned workers; /* 0 for one to each connection */
	unsigned max_connections;
	int latch;
	const char *socket_dir;
	const char *bus;
	bool existing; /* the bus is never created, and may be another user's */
	size_t max_backlog;
	int64_t notify_timeout;
	int64_t startup_timeout;
};

#endif
