/* startup.c: handles a client's first packet and its password, until it has logged in. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "client/messages.h"
#include "common/clock.h"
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

static bool apply_settings(struct session *session, struct reader pairs)
{
	struct settings *settings = &session->settings;

	settings_preset(settings, "session_authorization", session->user);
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

	if (atomic_exchange(&worker->record->standing, LOGGED_IN) == EVICTED)
		return fail(&worker->error, TOO_MANY_CONNECTIONS,
		            TOO_MANY_CLIENTS TOO_MANY_STRANGERS);
	session->record = roster_add_client(worker->roster, worker->record,
	                                    forks_per_connection(worker->config) ? getpid() : 0);
	if (!session->record)
		return fail(&worker->error, TOO_MANY_CONNECTIONS,
		            TOO_MANY_CLIENTS "--max-connections is %u",
		            worker->config->max_connections);
	session->pid = session->record->pid;
	return true;
}

static bool welcome(struct session *session, struct reader pairs)
{
	struct buffer *out = &session->out;

	if (!join_roster(session))
		return false;
	session->record->by_password = session->phase == PROVING;
	listener_set_database(&session->listener, session->database);
	databases_add(&session->worker->roster->databases, session->listener.prefix);

	size_t mark = reply_begin(out, AUTHENTICATION);

	put_integer(out, 0, 4);
	reply_end(out, mark);
	if (!apply_settings(session, pairs))
		return false;
	settings_report_all(&session->settings, out);

	mark = reply_begin(out, BACKEND_KEY);
	put_integer(out, session->pid, 4);
	put_integer(out, session->record->secret, 4);
	reply_end(out, mark);
	session->phase = SERVING;
	session->worker->roster->events[CLIENT_ADMITTED]++;
	session_ready(session);
	return true;
}

static void ask_password(struct session *session, struct reader pairs)
{
	struct gate *gate = session->worker->gate;
	struct binding binding = session->tls ? tls_binding(session->tls) : (struct binding){0};

	buffer_append(&session->pairs, pairs.at, pairs.end - pairs.at);
	session->scram = scram_begin(&binding, &session->out);
	session->tally = guesses_find(gate->guesses, &gate->secret, &session->peer, session->user);
	session->phase = PROVING;
}

/* The wait has an end, or a guesser could lock out a real user who shares its origin. */
static bool proof_must_wait(struct session *session)
{
	if (!scram_expects_proof(session->scram) || !tally_must_wait(session->tally))
		return false;
	if (!session->waiting_since)
		session->waiting_since = now();
	return now() - session->waiting_since < session->worker->config->startup_timeout;
}

enum progress handle_password(struct session *session, struct reader *body)
{
	struct gate *gate = session->worker->gate;
	struct buffer *pairs = &session->pairs;

	if (proof_must_wait(session))
		return PENDING;
	session->waiting_since = 0;
	gate_refresh(gate);

	struct verifier verifier =
		users_verifier(&gate->credentials.users, &gate->secret, session->user);
	enum scram_result result = scram_step(session->scram, &verifier, body, &session->out);

	if (result == SCRAM_WRONG_PASSWORD) {
		tally_add_wrong(session->tally);
		error_set(body->error, INVALID_PASSWORD,
		          "password authentication failed for user \"%s\"", session->user);
	}
	if (result != SCRAM_PROVED)
		return done_if(result == SCRAM_GOES_ON);
	if (!users_may_use(&gate->credentials.users, session->user, session->database))
		return done_if(fail(body->error, NO_PRIVILEGE,
		                    "permission denied for database \"%s\": --auth-file does not "
		                    "give it to user \"%s\"",
		                    session->database, session->user));

	bool ok = welcome(session, (struct reader){pairs->data, pairs->data + pairs->size,
	                                           body->error, false});

	scram_free(session->scram);
	session->scram = NULL;
	buffer_free(pairs);
	return done_if(ok);
}

static bool admit(struct session *session, struct reader pairs, unsigned minor)
{
	const char *database = look_up(pairs, "database"),
		   *replication = look_up(pairs, "replication");

	negotiate(&session->out, pairs, minor);
	copy_name(session->user, look_up(pairs, "user"));
	copy_name(session->database, *database ? database : session->user);
	if (!*session->user)
		return fail(pairs.error, INVALID_AUTHORIZATION,
		            "no PostgreSQL user name specified in startup packet");
	if (*replication && scan_boolean(replication, strlen(replication)) != 0)
		return fail(pairs.error, NOT_SUPPORTED,
		            "replication is not supported; " NOT_A_DATABASE);
	if (session->short_of_files)
		return fail(pairs.error, TOO_MANY_CONNECTIONS, TOO_MANY_CLIENTS OUT_OF_FILES);

	enum verdict verdict = gate_judge(session->worker->gate, &session->peer, session->user,
	                                  session->tls, pairs.error);

	if (verdict == ASK_PASSWORD)
		ask_password(session, pairs);
	return verdict == LET_IN ? welcome(session, pairs) : verdict == ASK_PASSWORD;
}

static void cancel(struct session *session, struct reader *body)
{
	int pid = (int)read_unsigned(body, 4);
	unsigned secret = read_unsigned(body, 4);

	if (read_end(body))
		roster_cancel(session->worker->roster, session->worker->hub.bus, pid, secret,
		              session->peer.trusted);
	session_end(session);
}

static bool offers_tls(const struct session *session)
{
	return session->worker->gate->identity && !session->tls &&
	       session->peer.route != BY_UNIX_SOCKET;
}

static void begin_tls(struct session *session, bool direct)
{
	struct buffer *out = &session->out;

	session->tls = tls_begin(session->worker->gate->identity, direct);
	/* What we have said so far goes out as it is, ahead of the handshake. */
	buffer_append(tls_output(session->tls), out->data, out->size);
	out->size = 0;
}

void handle_first_byte(struct session *session, char byte)
{
	gate_refresh(session->worker->gate);
	if (byte == TLS_FIRST_BYTE && offers_tls(session))
		begin_tls(session, true);
}

/* Anyone on the way could have added what follows, and it would pass for having been encrypted. */
static bool accept_tls(struct session *session, struct reader *body, bool more_follows)
{
	if (more_follows)
		return fail(body->error, PROTOCOL_VIOLATION,
		            "received unencrypted data after SSL request");
	if (!read_end(body))
		return false;
	buffer_append(&session->out, "S", 1);
	begin_tls(session, false);
	return true;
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

enum progress handle_startup(struct session *session, struct reader *body, bool more_follows)
{
	uint32_t code = read_unsigned(body, 4);
	struct reader pairs = *body;

	if (code == CANCEL_REQUEST) {
		cancel(session, body);
		return DONE;
	}
	gate_refresh(session->worker->gate);
	if (code == SSL_REQUEST && offers_tls(session))
		return done_if(accept_tls(session, body, more_follows));
	if (decline(session, code))
		return DONE;
	if (code >> 16 != MAJOR_VERSION)
		return done_if(
			fail(body->error, NOT_SUPPORTED,
		             "unsupported frontend protocol %u.%u: server supports 3.0 to 3.%d",
		             code >> 16, code & 0xffff, MINOR_VERSION));
	for (struct pair pair; read_pair(body, &pair);)
		continue;
	return done_if(read_end(body) && admit(session, pairs, code & 0xffff));
}
