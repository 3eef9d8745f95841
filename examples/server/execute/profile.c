/* profile.c: puts what is known of a client into words. */
#include "execute/profile.h"

#include <stdio.h>
#include <unistd.h>

#include "common/log.h"

enum {
	QUOTED_SIZE = 2 * MAX_SQL_NAME + 3
};

/* As SQL quotes a name, so that no name can pass for the end of itself. Returns @to. */
static char *quote(char to[QUOTED_SIZE], const char *name)
{
	char *at = to;

	*at++ = '"';
	for (size_t i = 0; i < MAX_SQL_NAME && name[i]; i++) {
		if (name[i] == '"')
			*at++ = '"';
		*at++ = name[i];
	}
	memcpy(at, "\"", 2);
	return to;
}

/* It stops when the text is full, so a LISTEN costs the same however many came before. */
static void list_channels(struct profile *profile, const struct table *channels)
{
	const char *limit = profile->channels + sizeof profile->channels - sizeof ", ...";
	char *at = profile->channels, quoted[QUOTED_SIZE];

	for (struct entry *each = table_first(channels); each; each = table_next(channels, each)) {
		if (at > profile->channels)
			at = stpcpy(at, ", ");
		if ((ptrdiff_t)strlen(quote(quoted, each->key)) > limit - at) {
			stpcpy(at, "...");
			break;
		}
		at = stpcpy(at, quoted);
	}
}

void profile_show(struct session *session)
{
	struct activity *activity = roster_activity(session->worker->roster, session->record);
	const struct peer *peer = &session->peer;
	struct profile profile = {
		.pid = session->pid,
		.worker_pid = getpid(),
		.port = peer->port,
		.has_uid = !peer->unknown,
		.uid = peer->uid,
		.channel_count = session->listener.subscriptions.count,
	};

	memcpy(profile.user, session->user, sizeof profile.user);
	memcpy(profile.database, session->database, sizeof profile.database);
	memcpy(profile.host, peer->host, sizeof profile.host);
	snprintf(profile.application, sizeof profile.application, "%s",
	         session_setting(session, "application_name"));
	list_channels(&profile, &session->listener.subscriptions);
	profile_show_state(session, 0);
	activity_write(activity, &profile);
	session->listener.shown_backlog = &activity->backlog;
	session->listener.changed = false;
}

static enum client_state state_of(const struct session *session)
{
	if (session->waiting_since)
		return COMMITTING;
	if (session->transaction.state == FAILED_BLOCK)
		return IN_FAILED_TRANSACTION;
	return session->transaction.active ? IN_TRANSACTION : IDLE;
}

void profile_show_state(struct session *session, size_t unsent)
{
	if (session->phase != SERVING)
		return;

	struct activity *activity = roster_activity(session->worker->roster, session->record);

	atomic_store_explicit(&activity->state, state_of(session), memory_order_relaxed);
	atomic_store_explicit(&activity->backlog, session->listener.backlog.bytes,
	                      memory_order_relaxed);
	atomic_store_explicit(&activity->unsent, unsent, memory_order_relaxed);
}

static void put_field(struct buffer *text, const char *label, const char *value)
{
	if (text->size > 0)
		buffer_append(text, " ", 1);
	buffer_append(text, label, strlen(label));
	buffer_append(text, value, strlen(value));
}

static void put_name(struct buffer *text, const char *label, const char *name)
{
	char quoted[QUOTED_SIZE];

	if (*name)
		put_field(text, label, quote(quoted, name));
}

static void put_number(struct buffer *text, const char *label, unsigned number)
{
	char digits[16];

	snprintf(digits, sizeof digits, "%u", number);
	put_field(text, label, digits);
}

/* What the kernel says of the client comes first, before any text that the client has chosen. */
static void log_about(struct session *session, const char *verb, const char *message)
{
	const struct peer *peer = &session->peer;
	struct buffer who = {0};

	put_field(&who, "host=",
	          peer->route == BY_UNIX_SOCKET ? "local"
	          : *peer->host                 ? peer->host
	                                        : "unknown");
	if (peer->port)
		put_number(&who, "port=", peer->port);
	if (!peer->unknown)
		put_number(&who, "uid=", peer->uid);
	put_name(&who, "user=", session->user);
	put_name(&who, "database=", session->database);
	if (session->phase == SERVING)
		put_name(&who, "application=", session_setting(session, "application_name"));
	buffer_append(&who, "", 1);
	if (session->pid)
		log_line("%sclient %d: [%s] %s", verb, session->pid, who.data, message);
	else
		log_line("%sa client: [%s] %s", verb, who.data, message);
	buffer_free(&who);
}

void log_client(struct session *session, const char *message)
{
	log_about(session, "", message);
}

void log_dismissal(struct session *session, const char *reason)
{
	if (!session->pid)
		session->worker->roster->events[CLIENT_REFUSED]++;
	log_about(session, session->pid ? "disconnecting " : "refusing ", reason);
}
