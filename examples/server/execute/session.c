/* session.c: how a session starts and ends, and what it tells its client besides results. */
#include "execute/session.h"

#include "execute/profile.h"

void worker_state_free(struct worker_state *worker)
{
	hub_free(&worker->hub);
	arena_free(&worker->syntax);
	arena_free(&worker->values);
	buffer_free(&worker->row);
}

void session_init(struct session *session, struct worker_state *worker)
{
	*session = (struct session){
		.worker = worker,
		.transaction = {.listener = &session->listener,
	                        .settings = &session->settings,
	                        .store = &session->store},
	};
	listener_init(&session->listener, &worker->hub, &session->out);
	settings_init(&session->settings);
	store_init(&session->store);
}

void session_end(struct session *session)
{
	if (session->phase == ENDED)
		return;
	transaction_free(&session->transaction);
	listener_free(&session->listener);
	settings_free(&session->settings);
	store_free(&session->store);
	scram_free(session->scram);
	buffer_free(&session->pairs);
	if (session->record)
		roster_remove_client(session->record);
	session->waiting_since = 0;
	session->phase = ENDED;
}

void session_fatal(struct session *session)
{
	const struct error *error = &session->worker->error;

	log_dismissal(session, error->message);
	reply_error(&session->out, ERROR_RESPONSE, "FATAL", error);
	session_end(session);
}

void session_check_loss(struct session *session)
{
	struct error *error = &session->worker->error;

	if (!session->listener.loss || session->phase == ENDED)
		return;
	session->worker->roster
		->events[session->listener.loss == LOST_TO_GAP ? LOST_BY_GAP : LOST_BY_BACKLOG]++;
	if (session->listener.loss == LOST_TO_GAP)
		error_set(error, SYSTEM_ERROR,
		          "terminating connection because of a gap on one of its channels: "
		          "notifications may have been missed");
	else
		error_set(error, LIMIT_EXCEEDED,
		          "terminating connection because its backlog of notifications passed the "
		          "limit of %zu MiB while it %s",
		          session->worker->config->max_backlog / MIB,
		          session->listener.holding ? "stayed in a transaction"
		                                    : "was not reading");
	listener_drain_backlog(&session->listener, SIZE_MAX);
	session_fatal(session);
}

const char *session_setting(struct session *session, const char *name)
{
	return settings_get(&session->settings, name, &session->worker->error);
}

void session_notice(struct session *session, bool warning, const struct error *notice)
{
	const char *least = session_setting(session, "client_min_messages");

	if (strcmp(least, "error") != 0 && (warning || strcmp(least, "warning") != 0))
		reply_error(&session->out, NOTICE_RESPONSE, warning ? "WARNING" : "NOTICE", notice);
}

void session_lexer_notice(void *context, const struct error *notice)
{
	struct session *session = context;

	if (session->out.size < MAX_RESULT)
		session_notice(session, false, notice);
}

void session_start_transaction(struct session *session)
{
	session->transaction.active = true;
	session->listener.holding = true;
}

void session_set_tag(struct session *session, const char *tag)
{
	memcpy(session->tag, tag, strlen(tag) + 1);
}

void session_ready(struct session *session)
{
	enum transaction_state state = session->transaction.state;
	struct listener *listener = &session->listener;

	listener->holding = session->transaction.active;
	if (!listener->holding && listener->subscriptions.count > 0) {
		/* A client hears its own notifications before it is told that it may go on. */
		hub_catch_up(listener->hub);
		listener_drain_backlog(listener, SIZE_MAX);
	}
	if (listener->changed || session->settings.unreported)
		profile_show(session);
	settings_report_changes(&session->settings, &session->out);

	size_t mark = reply_begin(&session->out, READY_FOR_QUERY);

	put_integer(&session->out,
	            state == OPEN_BLOCK     ? 'T'
	            : state == FAILED_BLOCK ? 'E'
	                                    : 'I',
	            1);
	reply_end(&session->out, mark);
}
