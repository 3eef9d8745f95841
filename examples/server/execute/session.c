/* session.c: how a session starts and ends, and how each of its statements does. */
#include "execute/session.h"

#include <stdio.h>

#include "base/log.h"
#include "state/catalog.h"

void host_free(struct host *host)
{
	hub_free(&host->hub);
	arena_free(&host->syntax);
	arena_free(&host->values);
	buffer_free(&host->row);
}

void session_init(struct session *session, struct host *host)
{
	*session = (struct session){
		.host = host,
		.listener = {.hub = &host->hub, .out = &session->out},
		.transaction = {.listener = &session->listener,
	                        .settings = &session->settings,
	                        .store = &session->store},
	};
}

void session_end(struct session *session)
{
	if (session->phase == ENDED)
		return;
	transaction_free(&session->transaction);
	listener_free(&session->listener);
	settings_free(&session->settings);
	store_free(&session->store);
	if (session->seat)
		seat_leave(session->seat);
	session->refused_at = 0;
	session->phase = ENDED;
}

void session_fatal(struct session *session)
{
	const struct error *error = &session->host->error;

	if (session->pid)
		log_event("disconnecting client %d: %s", session->pid, error->message);
	else
		log_event("refusing a client: %s", error->message);
	reply_error(&session->out, ERROR_RESPONSE, "FATAL", error);
	session_end(session);
}

void session_check_loss(struct session *session)
{
	struct error *error = &session->host->error;

	if (!session->listener.loss || session->phase == ENDED)
		return;
	if (session->listener.loss == LOST_TO_GAP)
		error_set(error, SYSTEM_ERROR,
		          "terminating connection because of a gap on one of its channels: "
		          "notifications may have been missed");
	else
		error_set(error, LIMIT_EXCEEDED,
		          "terminating connection because its backlog of notifications passed the "
		          "limit of %zu MiB while it %s",
		          session->host->config->max_backlog / MIB,
		          session->listener.holding ? "stayed in a transaction"
		                                    : "was not reading");
	listener_release(&session->listener, SIZE_MAX);
	session_fatal(session);
}

static const char *setting(struct session *session, const char *name)
{
	return settings_get(&session->settings, name, &session->host->error);
}

void session_notice(struct session *session, bool warning, const struct error *notice)
{
	const char *least = setting(session, "client_min_messages");

	if (strcmp(least, "error") != 0 && (warning || strcmp(least, "warning") != 0))
		reply_error(&session->out, NOTICE_RESPONSE, warning ? "WARNING" : "NOTICE", notice);
}

void session_lexer_notice(void *context, const struct error *notice)
{
	struct session *session = context;

	if (session->out.size < MAX_RESULT)
		session_notice(session, false, notice);
}

void session_begin(struct session *session)
{
	session->transaction.active = true;
	session->listener.holding = true;
}

void session_tag(struct session *session, const char *tag)
{
	memcpy(session->tag, tag, strlen(tag) + 1);
}

static void blame_holder(struct session *session)
{
	struct host *host = session->host;
	struct nudge_member_info holder = {.size = sizeof holder};
	char culprit[sizeof holder.name + 64] = "";

	if (nudge_describe(host->hub.bus, nudge_held_by(host->hub.me), &holder) == 0)
		snprintf(culprit, sizeof culprit, "; process %d (\"%s\") is not reading",
		         holder.pid, holder.name);
	error_set(&host->error, LIMIT_EXCEEDED,
	          "too many notifications in the NOTIFY queue: timed out after %g s waiting for "
	          "room%s",
	          (double)host->config->notify_timeout / SECOND, culprit);
	log_event("client %d: %s", session->pid, host->error.message);
}

/* Whether a commit that the bus has just refused should be tried again. */
static bool may_wait(struct session *session)
{
	struct error *error = &session->host->error;
	int64_t limit = timeout_milliseconds(setting(session, "statement_timeout")) * MILLISECOND;

	if (!session->refused_at) {
		session->refused_at = now();
		session->seat->cancelled = false;
	}

	int64_t waited = now() - session->refused_at;

	if (session->seat->cancelled)
		return fail(error, CANCELLED, "canceling statement due to user request");
	if (limit && waited >= limit)
		return fail(error, CANCELLED, "canceling statement due to statement timeout");
	if (waited < session->host->config->notify_timeout)
		return true;
	blame_holder(session);
	return false;
}

static enum progress commit(struct session *session)
{
	enum commit_result result =
		transaction_commit(&session->transaction, &session->host->error);

	if (result == COMMIT_REFUSED && may_wait(session))
		return PENDING;
	if (result != COMMITTED)
		transaction_rollback(&session->transaction);
	return result == COMMITTED ? DONE : FAILED;
}

static enum progress conclude(struct session *session)
{
	if (session->ending == COMMIT_DUE)
		return commit(session);
	transaction_rollback(&session->transaction);
	return DONE;
}

/* AND CHAIN: the next transaction has the modes of this one. */
static enum progress conclude_and_chain(struct session *session)
{
	static const char *const modes[] = {"transaction_isolation", "transaction_read_only",
	                                    "transaction_deferrable"};
	char values[COUNT(modes)][sizeof "read uncommitted"];

	for (size_t i = 0; i < COUNT(modes); i++)
		snprintf(values[i], sizeof values[i], "%s", setting(session, modes[i]));

	enum progress progress = conclude(session);

	if (progress != DONE)
		return progress;
	session_begin(session);
	session->transaction.state = OPEN_BLOCK;
	for (size_t i = 0; i < COUNT(modes); i++)
		settings_set(&session->settings, modes[i], values[i], FOR_TRANSACTION,
		             &session->host->error);
	return DONE;
}

enum progress session_complete(struct session *session)
{
	enum progress progress = DONE;

	if (session->ending)
		progress = session->chain ? conclude_and_chain(session) : conclude(session);
	if (progress == PENDING)
		return PENDING;
	if (progress == DONE && *session->tag) {
		size_t mark = reply_begin(&session->out, COMMAND_COMPLETE);

		put_string(&session->out, session->tag);
		reply_end(&session->out, mark);
	}
	session->ending = NOT_ENDING;
	session->chain = false;
	session->refused_at = 0;
	*session->tag = '\0';
	return progress;
}

void session_ready(struct session *session)
{
	enum transaction_state state = session->transaction.state;
	struct listener *listener = &session->listener;

	listener->holding = session->transaction.active;
	if (!listener->holding && listener->subscriptions.count > 0) {
		/* A client hears its own notifications before it is told that it may go on. */
		hub_catch_up(listener->hub);
		listener_release(listener, SIZE_MAX);
	}
	settings_report_changes(&session->settings, &session->out);

	size_t mark = reply_begin(&session->out, READY_FOR_QUERY);

	put_integer(&session->out,
	            state == OPEN_BLOCK     ? 'T'
	            : state == FAILED_BLOCK ? 'E'
	                                    : 'I',
	            1);
	reply_end(&session->out, mark);
}
