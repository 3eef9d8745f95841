/* SPDX-License-Identifier: MIT */
/*
 * postgres.c: the link to PostgreSQL: one connection that listens, and is never left unread,
 * since a listener that lags fills the database's queue for everyone.
 */
#include "bridge.h"
#include "conninfo.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_IDENTIFIER 63 /* the server cuts a longer name short */

static char prefix[3 * MAX_IDENTIFIER + 2]; /* of a channel's name on the bus */
static PGconn *connection;
static int64_t heard_ms;

static bool lost(void)
{
	return link_fail("%s", PQerrorMessage(connection));
}

static void on_notice(void *data, const char *text)
{
	(void)data;
	log_line("PostgreSQL says: %s", text);
}

/* The protocol does not mark where a transaction's notifications end, so each is a batch. */
static void take_notifications(struct queue *inbox)
{
	static struct buffer batches;
	char channel[NUDGE_MAX_CHANNEL + 1];

	batches.size = 0;
	for (PGnotify *note; (note = PQnotifies(connection)); PQfreemem(note)) {
		snprintf(channel, sizeof channel, "%s%s", prefix, note->relname);
		record_append(&batches, RECORD_LAST, channel, note->extra, strlen(note->extra),
		              (uint32_t)note->be_pid);
	}
	if (batches.size > 0)
		queue_push(inbox, batches.data, batches.size);
}

/* Sends what is unsent, waits until @deadline_ms at most, and reads what has come. */
static bool exchange(int64_t deadline_ms)
{
	int unsent = PQflush(connection);

	if (unsent < 0)
		return lost();
	if (link_wait(PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, deadline_ms) &
	    POLLIN)
		heard_ms = now_ms();
	return (PQconsumeInput(connection) || lost()) && !link_stopping();
}

/* Runs @sql. Notifications that come meanwhile go to @inbox, or with NULL stay in libpq. */
static bool query(const char *sql, int timeout_ms, struct queue *inbox)
{
	bool ok = PQsendQuery(connection, sql) || lost();

	heard_ms = now_ms();
	while (ok) {
		bool busy = PQisBusy(connection);

		if (inbox)
			take_notifications(inbox);
		if (busy) {
			ok = now_ms() < heard_ms + timeout_ms ? exchange(heard_ms + timeout_ms)
			                                      : link_fail("the server is silent");
			continue;
		}

		PGresult *result = PQgetResult(connection);

		if (!result)
			break;
		if (PQresultStatus(result) == PGRES_FATAL_ERROR)
			ok = link_fail("%s", PQresultErrorMessage(result));
		PQclear(result);
	}
	return ok;
}

/* One query is one transaction, so all of the channels start together. */
static bool listen_to(const struct config *config)
{
	struct buffer sql = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < config->channels.count; i++) {
		const char *name = config->channels.items[i].name + strlen(prefix);
		char *quoted = PQescapeIdentifier(connection, name, strlen(name));

		if (quoted) {
			buffer_append(&sql, ";LISTEN ", 8);
			buffer_append(&sql, quoted, strlen(quoted));
		}
		ok = quoted || link_fail("a --channel is not text: %s", PQerrorMessage(connection));
		PQfreemem(quoted);
	}
	buffer_append(&sql, "", 1);
	ok = ok && query((char *)sql.data, config->timeout_ms, NULL);
	buffer_free(&sql);
	return ok;
}

/* After half of the timeout in silence, an empty query has the other half to be answered. */
static void carry(struct bridge *bridge)
{
	int half_ms = bridge->config.timeout_ms / 2;
	bool ok = true;

	while (ok) {
		take_notifications(&bridge->inbox);
		ok = now_ms() < heard_ms + half_ms ? exchange(heard_ms + half_ms)
		                                   : query("", half_ms, &bridge->inbox);
	}
}

static void run(struct bridge *bridge)
{
	const struct config *config = &bridge->config;
	char seconds[16], server[512];
	/* The user's string comes last, so that it overrides the others. */
	const char *keys[] = {"fallback_application_name", "connect_timeout", "dbname", NULL};
	const char *values[] = {"nudge-bridge", seconds, config->address, NULL};

	snprintf(seconds, sizeof seconds, "%d", config->timeout_ms / 1000);
	connection = must(PQconnectdbParams(keys, values, 1));
	PQsetNoticeProcessor(connection, on_notice, NULL);
	if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) < 0) {
		lost();
	} else if (listen_to(config)) {
		snprintf(server, sizeof server, "%s:%s", PQhost(connection), PQport(connection));
		link_live(server);
		carry(bridge);
	}
	PQfinish(connection);
}

/* nudge-server keeps channel C of database D under D/C, with % and / escaped in D. */
static void set_prefix(const char *database)
{
	char *end = prefix;

	if (!*database || strlen(database) > MAX_IDENTIFIER)
		die(EXIT_USAGE, "--server-database needs a name of 1 to %d bytes", MAX_IDENTIFIER);
	for (const char *c = database; *c; c++)
		end += sprintf(end, strchr("%/", *c) ? "%%%02X" : "%c", *c);
	*end = '/';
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

		if (strlen(channel->name) > MAX_IDENTIFIER)
			die(EXIT_USAGE, "channel %zu has %zu bytes, and PostgreSQL allows %d",
			    i + 1, strlen(channel->name), MAX_IDENTIFIER);
		snprintf(name, sizeof name, "%s%s", prefix, channel->name);
		channel->name = must(strdup(name));
	}
	snprintf(bridge->name, sizeof bridge->name, "nudge-bridge postgres %016" PRIx64,
	         conninfo_check(config->address, prefix));
}

const struct engine postgres_engine = {.name = "PostgreSQL", .configure = configure, .run = run};
