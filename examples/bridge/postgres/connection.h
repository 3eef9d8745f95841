/*
 * connection.h: one connection to PostgreSQL, which never blocks once it is open. A call that
 * returns false has told link_fail() why, unless the link is stopping.
 */
#ifndef BRIDGE_CONNECTION_H
#define BRIDGE_CONNECTION_H

#include <libpq-fe.h>

#include "bridge.h"

struct connection {
	PGconn *pq;
	const char *prefix; /* what a channel's name gains on the bus */
	int64_t heard;      /* when the server last sent anything, or was last sent a query */
	PGresult *answer;   /* the last result of the last query */
	bool skipped;       /* the server has failed to send a notification, and gone on */
};

/* connection_close() must follow, even after a failure. */
bool connection_open(struct connection *connection, const struct config *config,
                     const char *prefix);
void connection_close(struct connection *connection);

/* Send what is unsent, wait until @deadline at most, and read what has come. */
bool connection_exchange(struct connection *connection, int64_t deadline);
/* Move the notifications that have been read to @inbox. */
void connection_take_notifications(struct connection *connection, struct queue *inbox);
/*
 * Run @sql, unless the server is silent for @timeout. An error with the SQLSTATE @expected is an
 * answer like any other. Notifications that come meanwhile go to @inbox, unless that is NULL.
 */
bool connection_query(struct connection *connection, const char *sql, const char *expected,
                      int64_t timeout, struct queue *inbox);

#endif
