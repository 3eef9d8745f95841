/* startup.c: handles a client's first packet. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "client/messages.h"
#include "execute/assign.h"
#include "wire/values.h"

/* What a first packet may have in place of a protocol version. */
enum {
	CANCEL_REQUEST = 80877102,
	SSL_REQUEST,
	GSS_REQUEST
};

enum {
	MAJOR_VERSION = 3,
	MINOR_VERSION = 2
};

#define PROTOCOL_OPTION "_pq_."

/* A start-up packet is a list of these. */
struct pair {
	const char *name, *value;
};

/* Returns false at the end of the list, or on failure. */
static bool read_pair(struct reader *body, struct pair *pair)
{
	pair->name = read_string(body);
	if (!*pair->name)
		return false;
	pair->value = read_string(body);
	return !body->failed;
}

static bool is_protocol_option(struct pair pair)
{
	return strncmp(pair.name, PROTOCOL_OPTION, strlen(PROTOCOL_OPTION)) == 0;
}

/* The last value for @name, or "". */
static const char *look_up(struct reader pairs, const char *name)
{
	const char *value = "";

	for (struct pair pair; read_pair(&pairs, &pair);)
		if (strcmp(pair.name, name) == 0)
			value = pair.value;
	return value;
}

static void copy_name(char to[MAX_SQL_NAME + 1], const char *name)
{
	snprintf(to, MAX_SQL_NAME + 1, "%.*s", (int)utf8_span(name, strnlen(name, MAX_SQL_NAME)),
	         name);
}

/* If the client asks for a later version or for protocol options, tell it what it gets. */
static void negotiate(struct buffer *out, struct reader pairs, unsigned minor)
{
	struct reader again = pairs;
	struct pair pair;
	size_t unknown = 0;

	while (read_pair(&pairs, &pair))
		unknown += is_protocol_option(pair);
	if (unknown == 0 && minor <= MINOR_VERSION)
		return;

	size_t mark = reply_begin(out, NEGOTIATE_VERSION);

	put_integer(out, MAJOR_VERSION, 2);
	put_integer(out, minor < MINOR_VERSION ? minor : MINOR_VERSION, 2);
	put_integer(out, unknown, 4);
	while (read_pair(&again, &pair))
		if (is_protocol_option(pair))
			put_string(out, pair.name);
	reply_end(out, mark);
}

/* Copy the next word, in which a backslash protects a space. Returns false if there is none. */
static bool next_word(const char **at, char *word)
{
	while (isspace((unsigned char)**at))
		++*at;
	if (!**at)
		return false;
	for (; **at && !isspace((unsigned char)**at); ++*at) {
		*at += (*at)[0] == '\\' && (*at)[1];
		*word++ = **at;
	}
	*word = '\0';
	return true;
}

/* PGOPTIONS: "-c name=value" or "--name=value", any number of times. */
static bool apply_options(struct settings *settings, const char *options, struct error *error)
{
	char word[MAX_STARTUP];

	while (next_word(&options, word)) {
		char *name = NULL;

		if (strcmp(word, "-c") == 0)
			name = next_word(&options, word) ? word : NULL;
		else if (strncmp(word, "-c", 2) == 0 || strncmp(word, "--", 2) == 0)
			name = word + 2;

		char *value = name ? strchr(name, '=') : NULL;

		if (!value)
			return fail(error, SYNTAX_ERROR,
			            "invalid command-line argument for server process: %s", word);
		*value++ = '\0';
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		if (!settings_set(settings, name, value, FROM_STARTUP, error))
			return false;
	}
	return true;
}

static bool is_setting(struct pair pair)
{
	static const char *const others[] = {"user", "database", "options", "replication"};

	for (size_t i = 0; i < COUNT(others); i++)
		if (strcmp(pair.name, others[i]) == 0)
			return false;
	return !is_protocol_option(pair);
}

static void preset_number(struct settings *settings, const char *name, unsigned number)
{
	char digits[16];

	snprintf(digits, sizeof digits, "%u", number);
	settings_preset(settings, name, digits);
}

static bool apply_settings(struct session *session, struct reader pairs, const char *user)
{
	struct settings *settings = &session->settings;

	settings_preset(settings, "session_authorization", user);
	preset_number(settings, "max_connections", session->worker->config->max_connections);
	preset_number(settings, "nudge.worker_pid", getpid());
	notice_truncation(session, "application_name", look_up(pairs, "application_name"));
	if (!apply_options(settings, look_up(pairs, "options"), pairs.error))
		return false;
	for (struct pair pair; read_pair(&pairs, &pair);)
		if (is_setting(pair) &&
		    !settings_set(settings, pair.name, pair.value, FROM_STARTUP, pairs.error))
			return false;
	settings_commit(settings);
	return true;
}

static bool join_roster(struct session *session)
{
	struct worker_state *worker = session->worker;

	session->record = roster_add_client(worker->roster, worker->record,
	                                    forks_per_connection(worker->config) ? getpid() : 0);
	if (!session->record)
		return fail(&worker->error, TOO_MANY_CONNECTIONS,
		            TOO_MANY_CLIENTS "--max-connections is %u",
		            worker->config->max_connections);
	session->pid = session->record->pid;
	return true;
}

static bool welcome(struct session *session, struct reader pairs, unsigned minor)
{
	const char *database = look_up(pairs, "database"),
		   *replication = look_up(pairs, "replication");
	struct buffer *out = &session->out;
	char user[MAX_SQL_NAME + 1];

	negotiate(out, pairs, minor);
	copy_name(user, look_up(pairs, "user"));
	if (!*user)
		return fail(pairs.error, INVALID_AUTHORIZATION,
		            "no PostgreSQL user name specified in startup packet");
	if (*replication && scan_boolean(replication, strlen(replication)) != 0)
		return fail(pairs.error, NOT_SUPPORTED, "replication is not supported; " PURPOSE);
	if (session->short_of_files)
		return fail(pairs.error, TOO_MANY_CONNECTIONS, TOO_MANY_CLIENTS OUT_OF_FILES);
	if (!session->peer.trusted)
		return gate_refuse(&session->peer, pairs.error);
	if (!join_roster(session))
		return false;
	copy_name(session->database, *database ? database : user);
	listener_set_database(&session->listener, session->database);
	databases_add(&session->worker->roster->databases, session->listener.prefix);

	size_t mark = reply_begin(out, AUTHENTICATION);

	put_integer(out, 0, 4);
	reply_end(out, mark);
	if (!apply_settings(session, pairs, user))
		return false;
	settings_report_all(&session->settings, out);

	mark = reply_begin(out, BACKEND_KEY);
	put_integer(out, session->pid, 4);
	put_integer(out, session->record->secret, 4);
	reply_end(out, mark);
	session->phase = SERVING;
	session_ready(session);
	return true;
}

static void cancel(struct session *session, struct reader *body)
{
	int pid = (int)read_unsigned(body, 4);
	unsigned secret = read_unsigned(body, 4);

	if (read_end(body) && session->peer.trusted)
		roster_cancel(session->worker->roster, session->worker->hub.bus, pid, secret);
	session_end(session);
}

/* Say no if @code asks for encryption. Each kind may be asked for once. */
static bool decline(struct session *session, uint32_t code)
{
	unsigned kind = code == SSL_REQUEST ? 1 : code == GSS_REQUEST ? 2 : 0;

	if (!kind || session->declined & kind)
		return false;
	session->declined |= kind;
	buffer_append(&session->out, "N", 1);
	return true;
}

enum progress handle_startup(struct session *session, struct reader *body)
{
	uint32_t code = read_unsigned(body, 4);
	struct reader pairs = *body;

	if (code == CANCEL_REQUEST) {
		cancel(session, body);
		return DONE;
	}
	if (decline(session, code))
		return DONE;
	if (code >> 16 != MAJOR_VERSION)
		return done_if(
			fail(body->error, NOT_SUPPORTED,
		             "unsupported frontend protocol %u.%u: server supports 3.0 to 3.%d",
		             code >> 16, code & 0xffff, MINOR_VERSION));
	for (struct pair pair; read_pair(body, &pair);)
		continue;
	return done_if(read_end(body) && welcome(session, pairs, code & 0xffff));
}
