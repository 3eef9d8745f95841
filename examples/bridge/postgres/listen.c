/*
 * listen.c: sends LISTEN, after making sure that each name will come back as it was given. Names
 * and payloads are UTF-8 on the bus, and the server converts them.
 */
#include "postgres/listen.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"
#include "common/channel_name.h"
#include "common/log.h"
#include "link.h"

#define UNTRANSLATABLE "22P05" /* SQLSTATE: the other encoding lacks a character */

static const char *parameter(struct connection *connection, const char *name)
{
	const char *value = PQparameterStatus(connection->pq, name);

	return value ? value : "";
}

/* The user can choose one in the connection string, a service file or the environment. */
static bool user_chose_encoding(struct connection *connection)
{
	PQconninfoOption *options = allocated(PQconninfo(connection->pq));
	bool chosen = false;

	for (const PQconninfoOption *option = options; option->keyword; option++) {
		if (!option->val)
			continue;
		if (strcmp(option->keyword, "client_encoding") == 0)
			chosen = chosen || *option->val;
		else if (strcmp(option->keyword, "options") == 0)
			chosen = chosen || strcasestr(option->val, "client_encoding");
	}
	PQconninfoFree(options);
	return chosen;
}

/* Two encodings have no conversion to UTF-8, so their bytes are taken as they are. */
static bool set_encoding(struct connection *connection, int64_t timeout)
{
	const char *stored = parameter(connection, "server_encoding"), *wanted = "UTF8";
	char sql[64];

	if (strcmp(stored, "SQL_ASCII") == 0 || strcmp(stored, "MULE_INTERNAL") == 0)
		wanted = stored;
	if (strcmp(parameter(connection, "client_encoding"), wanted) == 0 ||
	    user_chose_encoding(connection))
		return true;
	snprintf(sql, sizeof sql, "SET client_encoding TO '%s'", wanted);
	return connection_query(connection, sql, NULL, timeout, NULL);
}

bool is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

/* Append @name, quoted by one of libpq's functions. */
static bool append_name(struct connection *connection, struct buffer *sql, const char *name,
                        char *(*quote)(PGconn *, const char *, size_t))
{
	char *quoted = quote(connection->pq, name, strlen(name));

	if (!quoted)
		return link_fail(
			"a --channel is not text in %s; convert it, or set client_encoding "
			"in --postgres",
			parameter(connection, "client_encoding"));
	buffer_append(sql, quoted, strlen(quoted));
	PQfreemem(quoted);
	return true;
}

/* The answer is @name as it comes back from the database and its size there, or an error. */
static bool convert_name(struct connection *connection, const char *name, int64_t timeout)
{
	static const char start[] = "SELECT n, pg_catalog.octet_length(n) FROM (VALUES (";
	static const char end[] = ")) AS v (n)";
	struct buffer sql = {0};

	buffer_append(&sql, start, strlen(start));

	bool ok = append_name(connection, &sql, name, PQescapeLiteral);

	buffer_append(&sql, end, sizeof end);
	ok = ok && connection_query(connection, sql.data, UNTRANSLATABLE, timeout, NULL);
	buffer_free(&sql);
	return ok;
}

/*
 * Die if notifications on @name would come under another name, which nobody would hear.
 * Clear *@possible if the database cannot spell it.
 */
static bool check_name(struct connection *connection, const char *name, int64_t timeout,
                       bool *possible)
{
	const char *returned = name;
	size_t size = strlen(name);

	if (!is_ascii(name) && strcmp(parameter(connection, "server_encoding"),
	                              parameter(connection, "client_encoding")) != 0) {
		if (!convert_name(connection, name, timeout))
			return false;
		if (PQntuples(connection->answer) != 1 || PQnfields(connection->answer) != 2) {
			log_line("nothing can come on channel %s: %s", name,
			         PQresultErrorMessage(connection->answer));
			*possible = false;
			return true;
		}
		returned = PQgetvalue(connection->answer, 0, 0);
		size = strtoul(PQgetvalue(connection->answer, 0, 1), NULL, 10);
	}
	if (size > MAX_SQL_NAME)
		die(EXIT_USAGE, "a channel has %zu bytes in %s, and PostgreSQL allows %d: %s", size,
		    parameter(connection, "server_encoding"), MAX_SQL_NAME, name);
	if (strcmp(returned, name) != 0)
		die(EXIT_USAGE, "channel %s comes back from %s as %s; give it that name", name,
		    parameter(connection, "server_encoding"), returned);
	return true;
}

/* One query is one transaction, so all of the channels start together. */
bool listen_to_channels(struct connection *connection, const struct config *config)
{
	struct buffer sql = {0};
	bool ok = set_encoding(connection, config->timeout);

	for (size_t i = 0; ok && i < config->channels.count; i++) {
		const char *name = config->channels.items[i].name + strlen(connection->prefix);
		bool possible = true;

		ok = check_name(connection, name, config->timeout, &possible);
		if (ok && possible) {
			buffer_append(&sql, ";LISTEN ", 8);
			ok = append_name(connection, &sql, name, PQescapeIdentifier);
		}
	}
	buffer_append(&sql, "", 1);
	ok = ok && connection_query(connection, sql.data, NULL, config->timeout, NULL);
	buffer_free(&sql);
	return ok;
}
