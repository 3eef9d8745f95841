/*
 * execute.c: runs the statements that return no rows. One that ends its transaction only marks that
 * as due, since a commit may have to wait: complete.c does the rest.
 */
#include "execute/execute.h"

#include "execute/assign.h"
#include "execute/rows.h"

static void warn(struct session *session, const char *code, const char *text)
{
	struct error warning;

	error_set(&warning, code, "%s", text);
	session_notice(session, true, &warning);
}

static bool require_block(struct session *session, const char *command)
{
	return in_explicit_block(&session->transaction) ||
	       fail(&session->worker->error, NO_TRANSACTION,
	            "%s can only be used in transaction blocks", command);
}

static bool begin(struct session *session, const struct statement *statement)
{
	bool open = in_explicit_block(&session->transaction);

	if (open)
		warn(session, ACTIVE_TRANSACTION, "there is already a transaction in progress");
	if (!assign(session, statement->assignments, true))
		return false;
	session->transaction.state = OPEN_BLOCK;
	return true;
}

static bool end(struct session *session, const struct statement *statement)
{
	bool commit = statement->kind == SQL_COMMIT && session->transaction.state != FAILED_BLOCK;

	if (statement->chain &&
	    !require_block(session, commit ? "COMMIT AND CHAIN" : "ROLLBACK AND CHAIN"))
		return false;
	if (!in_explicit_block(&session->transaction))
		warn(session, NO_TRANSACTION, "there is no transaction in progress");
	session->ending = commit ? COMMIT_DUE : ROLLBACK_DUE;
	session->chain = statement->chain;
	session_set_tag(session, commit ? "COMMIT" : "ROLLBACK");
	return true;
}

static bool set(struct session *session, const struct statement *statement)
{
	bool modes = statement->kind == SQL_SET_TRANSACTION;

	if ((modes || statement->local) && session->transaction.state == NO_BLOCK)
		warn(session, NO_TRANSACTION,
		     modes ? "SET TRANSACTION can only be used in transaction blocks"
		           : "SET LOCAL can only be used in transaction blocks");
	return assign(session, statement->assignments, statement->local);
}

static bool discard_all(struct session *session)
{
	static const struct assignment role = {.name = "role"},
				       user = {.name = "session_authorization"};
	struct error *error = &session->worker->error;

	if (session->transaction.state != NO_BLOCK)
		return fail(error, ACTIVE_TRANSACTION,
		            "DISCARD ALL cannot run inside a transaction block");
	if (!assign(session, &user, false) || !assign(session, &role, false) ||
	    !transaction_unlisten(&session->transaction, NULL, error))
		return false;
	settings_reset_all(&session->settings);
	store_drop_statements(&session->store);
	session->ending = COMMIT_DUE;
	return true;
}

static bool deallocate(struct session *session, const char *name)
{
	if (!name)
		store_drop_statements(&session->store);
	else if (store_find_statement(&session->store, name, &session->worker->error))
		store_drop_statement(&session->store, name);
	else
		return false;
	return true;
}

static bool close_portals(struct session *session, const struct portal *running, const char *name)
{
	struct error *error = &session->worker->error;

	if (!name) {
		store_drop_portals(&session->store, 0, running);
		return true;
	}

	const struct portal *portal = store_find_portal(&session->store, name, error);

	if (portal == running)
		return fail(error, INVALID_CURSOR_STATE, "cannot drop active portal \"%s\"", name);
	store_drop_portal(&session->store, name);
	return portal != NULL;
}

static bool run_command(struct session *session, const struct portal *portal)
{
	const struct statement *statement = portal->statement;
	struct transaction *transaction = &session->transaction;
	struct error *error = &session->worker->error;
	const char *name = statement->name;

	switch (statement->kind) {
	case SQL_NOTIFY:
		return transaction_notify(transaction, name, statement->payload, session->pid,
		                          error);
	case SQL_LISTEN:
		return transaction_listen(transaction, name, error);
	case SQL_UNLISTEN:
		return transaction_unlisten(transaction, name, error);
	case SQL_BEGIN:
		return begin(session, statement);
	case SQL_COMMIT:
	case SQL_ROLLBACK:
		return end(session, statement);
	case SQL_SAVEPOINT:
		return require_block(session, "SAVEPOINT") &&
		       transaction_save(transaction, name, error);
	case SQL_RELEASE:
		return require_block(session, "RELEASE SAVEPOINT") &&
		       transaction_release(transaction, name, error);
	case SQL_ROLLBACK_TO:
		return require_block(session, "ROLLBACK TO SAVEPOINT") &&
		       transaction_restore(transaction, name, error);
	case SQL_SET:
	case SQL_SET_TRANSACTION:
		return set(session, statement);
	case SQL_RESET_ALL:
		settings_reset_all(&session->settings);
		return true;
	case SQL_DISCARD_ALL:
		return discard_all(session);
	case SQL_DEALLOCATE:
		transaction->queried = true;
		return deallocate(session, name);
	case SQL_CLOSE:
		transaction->queried = true;
		return close_portals(session, portal, name);
	default:
		transaction->queried = true;
		return true;
	}
}

bool execute(struct session *session, struct portal *portal, size_t limit)
{
	if (returns_rows(portal->statement))
		return send_rows(session, portal, limit);
	if (portal->done)
		return fail(&session->worker->error, WRONG_STATE, "portal \"%s\" cannot be run",
		            portal->entry.key);
	portal->done = true;
	session_set_tag(session, portal->statement->tag);
	return run_command(session, portal);
}
