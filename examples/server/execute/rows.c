/*
 * rows.c: makes a result's rows from those of its source. A row is computed only when it is
 * fetched, since computing it may notify.
 */
#include "execute/rows.h"

#include <stdio.h>

#include "execute/activity_view.h"
#include "execute/evaluate.h"
#include "execute/functions.h"
#include "wire/values.h"

static unsigned format_of(const struct portal *portal, size_t column)
{
	return format_code(portal->formats, portal->format_count, column);
}

void describe_rows(struct buffer *out, const struct portal *portal)
{
	const struct statement *statement = portal->statement;

	if (!returns_rows(statement)) {
		reply_bare(out, NO_DATA);
		return;
	}

	size_t mark = reply_begin(out, ROW_DESCRIPTION), index = 0;

	put_integer(out, statement->column_count, 2);
	for (const struct expression *column = statement->columns; column; column = column->next) {
		put_string(out, column->label);
		put_integer(out, 0, 6); /* of no table */
		put_integer(out, column->type, 4);
		put_integer(out, (uint64_t)type_size(column->type), 2);
		put_integer(out, UINT32_MAX, 4); /* no type modifier */
		put_integer(out, format_of(portal, index++), 2);
	}
	reply_end(out, mark);
}

/* As in PostgreSQL, each set is whole before the first row, so a fault in it comes before any. */
static bool make_sets(struct session *session, struct portal *portal)
{
	struct row row = {.session = session, .portal = portal};
	const struct expression *call = portal->statement->sets;
	struct list *set = arena_allocate(&portal->arena, MAX_FROM_COLUMNS * sizeof *set);
	bool ok = true;

	for (portal->sets = set; ok && call; call = call->next, set++) {
		ok = evaluate_set(&row, call, set);
		if (set->count > portal->longest_set)
			portal->longest_set = set->count;
		arena_reset(&session->worker->values);
	}
	if (ok && store_recount_portal(&session->store, portal, &session->worker->error))
		return true;
	/* Else a savepoint could keep the portal, with a part of its sets and all their memory. */
	if (portal->prepared)
		store_drop_portal(&session->store, portal->entry.key);
	return false;
}

/*
 * Move on to the source's next row, or return false if there is none. The portal may go on pointing
 * at a subscription, since subscriptions end only at a commit, which drops every portal.
 */
static bool advance(struct session *session, struct portal *portal)
{
	if (portal->done || portal->statement->source == NO_ROWS)
		return false;
	if (portal->statement->source == EACH_ELEMENT)
		return portal->rows < portal->longest_set;
	if (portal->statement->source == EACH_CLIENT)
		return portal->rows < portal->activity_count;
	if (portal->statement->source != EACH_CHANNEL)
		return portal->rows == 0;

	const struct table *channels = &session->listener.subscriptions;

	portal->channel =
		portal->rows ? table_next(channels, portal->channel) : table_first(channels);
	return portal->channel != NULL;
}

static void read_source(struct row *row)
{
	const struct portal *portal = row->portal;
	const struct list *set = portal->sets;
	const char **field = row->fields;

	if (portal->statement->source == EACH_CHANNEL)
		*field = portal->channel->key;
	else if (portal->statement->source == EACH_CLIENT)
		activity_view_read(row->session, portal, field);
	else if (portal->statement->source == WAKEUP_STATS)
		read_wakeup_counters(row->session, field);
	for (const struct expression *call = portal->statement->sets; call;
	     call = call->next, set++)
		*field++ = portal->rows < set->count ? set->items[portal->rows] : NULL;
}

static bool evaluate_from(struct row *row)
{
	const struct from *from = row->portal->statement->from;
	const char **value = row->columns;

	for (const struct expression *each = from ? from->columns : NULL; each; each = each->next)
		if (!evaluate(row, each, value++))
			return false;
	return true;
}

static bool put_fields(struct row *row)
{
	const struct statement *statement = row->portal->statement;
	struct session *session = row->session;
	size_t index = 0;

	for (const struct expression *column = statement->columns; column; column = column->next) {
		unsigned format = format_of(row->portal, index++);
		const char *value;

		if (!evaluate(row, column, &value) ||
		    !check_format(format, &session->worker->error))
			return false;
		put_value(&session->worker->row, column->type, format == BINARY_FORMAT, value);
		if (!within_limit(session, session->out.size + session->worker->row.size))
			return false;
	}
	return true;
}

/* The fields are gathered apart, because a function may write a notice to the output meanwhile. */
static bool send_row(struct session *session, struct portal *portal)
{
	struct buffer *fields = &session->worker->row;
	const char *source_fields[MAX_FROM_COLUMNS], *from_columns[MAX_FROM_COLUMNS];
	struct row row = {session, portal, source_fields, from_columns};

	read_source(&row);
	put_integer(fields, portal->statement->column_count, 2);

	bool ok = evaluate_from(&row) && put_fields(&row);

	if (ok) {
		size_t mark = reply_begin(&session->out, DATA_ROW);

		buffer_append(&session->out, fields->data, fields->size);
		reply_end(&session->out, mark);
	}
	buffer_consume(fields, fields->size);
	arena_reset(&session->worker->values);
	return ok;
}

bool send_rows(struct session *session, struct portal *portal, size_t limit)
{
	size_t sent = 0;

	if (portal->statement->sets && !portal->sets && !make_sets(session, portal))
		return false;
	if (portal->statement->source == EACH_CLIENT && !portal->activity &&
	    !activity_view_open(session, portal))
		return false;
	while (advance(session, portal)) {
		if (!send_row(session, portal))
			return false;
		portal->rows++;
		if (++sent == limit) {
			reply_bare(&session->out, PORTAL_SUSPENDED);
			return true;
		}
	}
	portal->done = true;
	if (portal->statement->kind == SQL_SHOW)
		session_set_tag(session, "SHOW");
	else
		snprintf(session->tag, sizeof session->tag, "SELECT %zu", sent);
	return true;
}
