/* activity_view.c: copies the rows from the roster. It asks no worker, so none can delay it. */
#include "execute/activity_view.h"

#include <stdlib.h>

#include "wire/types.h"

const struct activity_column activity_columns[] = {
	{"pid", TYPE_INT4},           {"usename", TYPE_NAME},
	{"datname", TYPE_NAME},       {"application_name", TYPE_TEXT},
	{"client_addr", TYPE_TEXT},   {"client_port", TYPE_INT4},
	{"client_uid", TYPE_INT8},    {"state", TYPE_TEXT},
	{"channel_count", TYPE_INT4}, {"channels", TYPE_TEXT},
	{"bytes_owed", TYPE_INT8},    {"worker_pid", TYPE_INT4},
};

static const char *const state_names[] = {
	[IDLE] = "idle",
	[IN_TRANSACTION] = "idle in transaction",
	[IN_FAILED_TRANSACTION] = "idle in transaction (aborted)",
	[COMMITTING] = "active",
};

struct activity_row {
	struct profile profile;
	const char *state;
	size_t owed;
};

static void add_row(struct buffer *rows, const struct session *session,
                    const struct client_record *client)
{
	const struct activity *activity = roster_activity(session->worker->roster, client);
	struct activity_row row;

	activity_read(activity, &row.profile);
	row.state = client == session->record ? "active" : state_names[activity->state];
	row.owed = activity_owed(activity);
	/*
	 * The profile may be that of a client that has left, if the next has not written
	 * its own.
	 */
	if (row.profile.pid && row.profile.pid == client->pid)
		buffer_append(rows, &row, sizeof row);
}

static int compare_rows(const void *left, const void *right)
{
	const struct activity_row *a = left, *b = right;

	if (a->owed != b->owed)
		return a->owed > b->owed ? -1 : 1;
	return a->profile.pid - b->profile.pid;
}

bool activity_view_open(struct session *session, struct portal *portal)
{
	const struct roster *roster = session->worker->roster;
	struct buffer rows = {0};

	/* The name that a client gives proves nothing, so only its credentials count. */
	if (!session->peer.owner)
		add_row(&rows, session, session->record);
	else
		for (unsigned i = 0; i < roster->client_count; i++)
			if (roster->clients[i].pid)
				add_row(&rows, session, &roster->clients[i]);

	struct activity_row *copy = arena_allocate(&portal->arena, rows.size + 1);

	portal->activity = copy;
	portal->activity_count = rows.size / sizeof *copy;
	if (rows.size > 0)
		qsort(memcpy(copy, rows.data, rows.size), portal->activity_count, sizeof *copy,
		      compare_rows);
	buffer_free(&rows);
	return store_recount_portal(&session->store, portal, &session->worker->error);
}

static const char *number(struct session *session, long long value)
{
	return arena_format(&session->worker->values, "%lld", value);
}

void activity_view_read(struct session *session, const struct portal *portal,
                        const char *fields[ACTIVITY_COLUMNS])
{
	const struct activity_row *row = &portal->activity[portal->rows];
	const struct profile *profile = &row->profile;
	const char *values[ACTIVITY_COLUMNS] = {
		number(session, profile->pid),
		profile->user,
		profile->database,
		profile->application,
		*profile->host ? profile->host : NULL,
		profile->port ? number(session, profile->port) : "-1",
		profile->has_uid ? number(session, profile->uid) : NULL,
		row->state,
		number(session, profile->channel_count),
		profile->channels,
		number(session, (long long)row->owed),
		number(session, profile->worker_pid),
	};

	memcpy(fields, values, sizeof values);
}
