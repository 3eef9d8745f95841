/*
 * bridge.h: nudge-bridge is two threads with two queues between them.
 *
 *	bus <-> relay.c <-- inbox --- link.c, running the engine of nats/ or postgres/ <-> server
 *	                --- outbox ->
 *
 * Only the link waits for the network, so no member of the bus ever does.
 */
#ifndef BRIDGE_BRIDGE_H
#define BRIDGE_BRIDGE_H

#include "queue.h"

/* What the command line chooses. */
struct config {
	const char *bus;
	bool existing; /* the bus is never created, and may be another user's */
	const struct engine *engine;
	char *address; /* may hold secrets, so it is never logged */
	struct channels channels;
	size_t buffer; /* bytes that may wait in each queue */
	int64_t timeout;
	bool drop;
	const char *subject, *creds, *ca, *cert, *key; /* for NATS */
	const char *server_database;                   /* for PostgreSQL */
};

struct bridge {
	struct config config;
	/* Its name as a member. Two bridges that would repeat messages have the same. */
	char name[NUDGE_MAX_NAME + 1];
	struct queue inbox, outbox;
};

/* What the link knows of a kind of server. */
struct engine {
	const char *name;
	bool two_way; /* it also carries messages from the bus to the server */
	/* Check the configuration or die, and set the names of the channels and the bridge. */
	void (*configure)(struct bridge *bridge);
	/* Connect, call link_live(), and carry messages until link_fail() or link_stopping(). */
	void (*run)(struct bridge *bridge);
	/* End the client library's threads. May be NULL. */
	void (*finish)(void);
};

extern const struct engine nats_engine, postgres_engine;

#endif
