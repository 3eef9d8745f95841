/*
 * complete.c: ends a statement. A commit that finds no room does not block the worker: the
 * session notes the time, and is tried again until it succeeds, times out or is cancelled.
 */
#include "execute/complete.h"

#include <stdio.h>

#include "common/clock.h"
#include "execute/profile.h"
#include "state/catalog.h"

/* Say that a commit has timed out, and name the member of the bus that held it up. */
static void explain_timeout(struct session *session)
{
	struct worker_state *worker = session->worker;
	struct nudge_member_info holder = {.size = sizeof holder};
	char culprit[sizeof holder.name + 64] = "";

	if (nudge_describe(worker->hub.bus, nudge_held_by(worker->hub.me), &holder) == 0)
		snprintf(culprit, sizeof culprit, "; process %d (\"%s\") is not reading",
		         holder.pid, holder.name);
	error_set(&worker->error, LIMIT_EXCEEDED,
	          "too many notifications in the NOTIFY queue: timed out after %g s waiting for "
	          "room%s",
	          (double)worker->config->notify_timeout / SECOND, culprit);
	log_client(session, worker->error.message);
	worker->roster->events[COMMIT_TIMED_OUT]++;
}

/* Whether a commit that has just found no room should be tried again. */
static bool may_wait(struct session *session)
{
	struct error *error = &session->worker->error;
	int64_t limit =
		timeout_milliseconds(session_setting(session, "statement_timeout")) * MILLISECOND;

	if (!session->waiting_since) {
		session->waiting_since = now();
		/* A request that came while nothing was waiting is not for this commit. */
		session->record->cancelled = false;
	}

	int64_t waited = now() - session->waiting_since;

	if (session->record->cancelled)
		return fail(error, CANCELLED, "canceling statement due to user request");
	if (limit && waited >= limit)
		return fail(error, CANCELLED, "canceling statement due to statement timeout");
	if (waited < session->worker->config->notify_timeout)
		return true;
	explain_timeout(session);
	return false;
}

static enum progress commit(struct session *session)
{
	enum commit_result result =
		transaction_commit(&session->transaction, &session->worker->error);

	if (result == COMMIT_NO_ROOM && may_wait(session))
		return PENDING;
	if (result != COMMITTED)
		transaction_rollback(&session->transaction);
	return result == COMMITTED ? DONE : FAILED;
}

static enum progress end_transaction(struct session *session)
{
	if (session->ending == COMMIT_DUE)
		return commit(session);
	transaction_rollback(&session->transaction);
	return DONE;
}

/* AND CHAIN: the next transaction has the modes of this one. */
static enum progress end_and_chain(struct session *session)
{
	static const char *const modes[] = {"transaction_isolation", "transaction_read_only",
	                                    "transaction_deferrable"};
	char values[COUNT(modes)][sizeof "read uncommitted"];

	for (size_t i = 0; i < COUNT(modes); i++)
		snprintf(values[i], sizeof values[i], "%s", session_setting(session, modes[i]));

	enum progress progress = end_transaction(session);

	if (progress != DONE)
		return progress;
	session_start_transaction(session);
	session->transaction.state = OPEN_BLOCK;
	for (size_t i = 0; i < COUNT(modes); i++)
		settings_set(&session->settings, modes[i], values[i], FOR_TRANSACTION,
		             &session->worker->error);
	return DONE;
}

enum progress complete_statement(struct session *session)
{
	enum progress progress = DONE;

	if (session->ending)
		progress = session->chain ? end_and_chain(session) : end_transaction(session);
	if (progress == PENDING)
		return PENDING;
	if (progress == DONE && *session->tag) {
		size_t mark = reply_begin(&session->out, COMMAND_COMPLETE);

		put_string(&session->out, session->tag);
		reply_end(&session->out, mark);
	}
	session->ending = NOT_ENDING;
	session->chain = false;
	session->waiting_since = 0;
	*session->tag = '\0';
	return progress;
}
