/*
 * assign.c: carries out SET. Isolation levels mean nothing here, but PostgreSQL's rules for them
 * are enforced, so that a program that works here works there too.
 */
#include "execute/assign.h"

#include <stdio.h>
#include <strings.h>

#include "state/catalog.h"

static bool too_late(const char *mode, const char *before, const char *after)
{
	if (strcmp(mode, "transaction_deferrable") == 0)
		return true;
	/* A transaction may become read-only at any time. */
	return strcmp(before, after) != 0 && strcmp(after, "on") != 0;
}

static bool assign_mode(struct session *session, const char *mode, const char *value)
{
	const struct transaction *transaction = &session->transaction;
	struct settings *settings = &session->settings;
	struct error *error = &session->worker->error;
	char before[sizeof "read uncommitted"];

	snprintf(before, sizeof before, "%s", settings_get(settings, mode, error));
	if (!settings_set(settings, mode, value, FOR_TRANSACTION, error))
		return false;
	if ((transaction->queried || transaction->savepoints.size > 0) &&
	    too_late(mode, before, settings_get(settings, mode, error)))
		return fail(error, ACTIVE_TRANSACTION,
		            "%s must be set before any query or savepoint", mode);
	return true;
}

void notice_truncation(struct session *session, const char *name, const char *value)
{
	struct error notice;

	if (value && strlen(value) > MAX_SQL_NAME && strcasecmp(name, "application_name") == 0) {
		error_set(&notice, NAME_TOO_LONG, "%s will be truncated to %d bytes", name,
		          MAX_SQL_NAME);
		session_notice(session, false, &notice);
	}
}

static bool assign_one(struct session *session, const struct assignment *assignment, bool local)
{
	const struct setting *setting = catalog_find(assignment->name);
	struct error *error = &session->worker->error;
	const char *value = assignment->value;

	if (assignment->list && !(setting && setting->flags & TAKES_LIST))
		return fail(error, INVALID_VALUE, "SET %s takes only one argument",
		            assignment->name);
	if (setting && setting->flags & PER_TRANSACTION)
		return assign_mode(session, setting->name, value);
	notice_truncation(session, assignment->name, value);
	return settings_set(&session->settings, assignment->name, value,
	                    local ? FOR_TRANSACTION : FOR_SESSION, error);
}

bool assign(struct session *session, const struct assignment *assignments, bool local)
{
	for (; assignments; assignments = assignments->next)
		if (!assign_one(session, assignments, local))
			return false;
	return true;
}
