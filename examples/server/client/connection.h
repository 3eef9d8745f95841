/* connection.h: a session and its socket. */
#ifndef SERVER_CONNECTION_H
#define SERVER_CONNECTION_H

#include "execute/session.h"

/* A worker's connections. */
struct connections {
	struct host *host;
	struct nudge_waitset *set;
	struct list all;
	struct list timed;   /* starting up or closing, by a deadline */
	struct list waiting; /* for room on the bus, longest first */
};

struct connection;

/* Takes over @fd. */
void connections_add(struct connections *connections, int fd);
/* Read and act on what the wait set has reported. Frees no connection. */
void connection_event(struct connection *connection, uint32_t events);
/* Try again the commits that the bus refused. */
void connections_retry(struct connections *connections);
void connections_expire(struct connections *connections);
/* Write to each connection that has anything new, and close those that are finished. */
void connections_flush(struct connections *connections);
/* Tell every client the host's error, and close. */
void connections_close_all(struct connections *connections);

#endif
