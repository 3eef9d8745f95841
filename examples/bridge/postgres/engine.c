/*
 * engine.c: feeds the bus from PostgreSQL, through one connection that listens. That is never left
 * unread, since a listener that lags fills the database's queue for everyone.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/alloc.h"
#include "common/channel_name.h"
#include "common/clock.h"
#include "common/log.h"
#include "link.h"
#include "postgres/conninfo.h"
#include "postgres/listen.h"

/* With --server-database, each channel has the name on the bus that nudge-server gives it. */
static char prefix[MAX_DATABASE_PREFIX + 1];

/* After half of the timeout in silence, an empty query has the other half to be answered. */
static void carry(struct bridge *bridge, struct connection *connection)
{
	int64_t half = bridge->config.timeout / 2;

	for (bool ok = true; ok;) {
		int64_t deadline = connection->heard + half;

		connection_take_notifications(connection, &bridge->inbox);
		ok = now() < deadline
		             ? connection_exchange(connection, deadline)
		             : connection_query(connection, "", NULL, half, &bridge->inbox);
	}
}

static void run(struct bridge *bridge)
{
	struct connection connection;
	char server[512];

	if (connection_open(&connection, &bridge->config, prefix) &&
	    listen_to_channels(&connection, &bridge->config)) {
		snprintf(server, sizeof server, "%s:%s", PQhost(connection.pq),
		         PQport(connection.pq));
		link_live(server);
		carry(bridge, &connection);
	}
	connection_close(&connection);
}

static void set_prefix(const char *database)
{
	if (!*database || strlen(database) > MAX_SQL_NAME)
		die(EXIT_USAGE, "--server-database needs a name of 1 to %d bytes", MAX_SQL_NAME);
	database_prefix(prefix, database);
}

static void configure(struct bridge *bridge)
{
	struct config *config = &bridge->config;
	char name[NUDGE_MAX_CHANNEL + 1];

	if (config->subject || config->drop || config->creds || config->ca || config->cert ||
	    config->key)
		die(EXIT_USAGE, "--subject, --drop, --creds and --tls-* are for --nats; "
		                "credentials and TLS go into the connection string");
	if (config->server_database)
		set_prefix(config->server_database);
	for (size_t i = 0; i < config->channels.count; i++) {
		struct channel *channel = &config->channels.items[i];

		/* A non-ASCII name may be shorter in PostgreSQL, but not in nudge-server. */
		if (strlen(channel->name) > MAX_SQL_NAME &&
		    (is_ascii(channel->name) || config->server_database))
			die(EXIT_USAGE, "channel %zu has %zu bytes, and PostgreSQL allows %d",
			    i + 1, strlen(channel->name), MAX_SQL_NAME);
		snprintf(name, sizeof name, "%s%s", prefix, channel->name);
		channel->name = duplicate(name);
	}
	snprintf(bridge->name, sizeof bridge->name, "nudge-bridge postgres %016" PRIx64,
	         conninfo_check(config->address, prefix));
}

const struct engine postgres_engine = {.name = "PostgreSQL", .configure = configure, .run = run};
