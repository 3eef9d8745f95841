/* connection.c: libpq's asynchronous calls, with the waiting done in link_wait(). */
#include "postgres/connection.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/log.h"
#include "link.h"

static bool lost(const struct connection *connection)
{
	return link_fail("%s", PQerrorMessage(connection->pq));
}

static bool has_field(const PGresult *result, int field, const char *value)
{
	const char *text = PQresultErrorField(result, field);

	return text && strcmp(text, value) == 0;
}

/*
 * An error outside a query comes here too: some releases give one for a payload that they cannot
 * convert. The link must then start again, so that the subscribers get a gap.
 */
static void on_notice(void *data, const PGresult *notice)
{
	struct connection *connection = data;

	if (has_field(notice, PG_DIAG_SEVERITY_NONLOCALIZED, "ERROR")) {
		connection->skipped = true;
		link_fail("%s", PQresultErrorMessage(notice));
	} else {
		log_line("PostgreSQL says: %s", PQresultErrorMessage(notice));
	}
}

bool connection_open(struct connection *connection, const struct config *config, const char *prefix)
{
	char seconds[16];
	/* The user's string comes last, so that it overrides the others. */
	const char *keys[] = {"fallback_application_name", "connect_timeout", "dbname", NULL};
	const char *values[] = {"nudge-bridge", seconds, config->address, NULL};

	snprintf(seconds, sizeof seconds, "%d", (int)(config->timeout / SECOND));

	PGconn *pq = allocated(PQconnectdbParams(keys, values, 1));

	*connection = (struct connection){.pq = pq, .prefix = prefix};
	PQsetNoticeReceiver(pq, on_notice, connection);
	return (PQstatus(pq) == CONNECTION_OK && PQsetnonblocking(pq, 1) == 0) || lost(connection);
}

void connection_close(struct connection *connection)
{
	PQclear(connection->answer);
	PQfinish(connection->pq);
}

/* The protocol does not mark where a transaction's notifications end, so each is a batch. */
void connection_take_notifications(struct connection *connection, struct queue *inbox)
{
	static struct buffer batches;
	char channel[NUDGE_MAX_CHANNEL + 1];

	batches.size = 0;
	for (PGnotify *note; (note = PQnotifies(connection->pq)); PQfreemem(note)) {
		snprintf(channel, sizeof channel, "%s%s", connection->prefix, note->relname);
		record_append(&batches, RECORD_LAST, channel, note->extra, strlen(note->extra),
		              (uint32_t)note->be_pid);
	}
	if (batches.size > 0 && !connection->skipped)
		queue_push(inbox, batches.data, batches.size);
}

bool connection_exchange(struct connection *connection, int64_t deadline)
{
	if (connection->skipped)
		return false;

	int unsent = PQflush(connection->pq);

	if (unsent < 0)
		return lost(connection);
	if (link_wait(PQsocket(connection->pq), unsent ? POLLIN | POLLOUT : POLLIN, deadline) &
	    POLLIN)
		connection->heard = now();
	return (PQconsumeInput(connection->pq) || lost(connection)) && !link_stopping();
}

bool connection_query(struct connection *connection, const char *sql, const char *expected,
                      int64_t timeout, struct queue *inbox)
{
	bool ok = PQsendQuery(connection->pq, sql) || lost(connection);

	PQclear(connection->answer);
	connection->answer = NULL;
	connection->heard = now();
	while (ok) {
		bool busy = PQisBusy(connection->pq);

		if (inbox)
			connection_take_notifications(connection, inbox);
		if (busy) {
			int64_t deadline = connection->heard + timeout;

			ok = now() < deadline ? connection_exchange(connection, deadline)
			                      : link_fail("the server is silent");
			continue;
		}

		PGresult *result = PQgetResult(connection->pq);

		if (!result)
			break;
		PQclear(connection->answer);
		connection->answer = result;
		if (PQresultStatus(result) == PGRES_FATAL_ERROR &&
		    !(expected && has_field(result, PG_DIAG_SQLSTATE, expected)))
			ok = link_fail("%s", PQresultErrorMessage(result));
	}
	return ok;
}
