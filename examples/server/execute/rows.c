/*
 * rows.c: evaluates expressions into rows. A row is computed only when it is fetched, since
 * computing it may notify.
 */
#include "execute/rows.h"

#include <stdio.h>

#include "execute/functions.h"
#include "wire/values.h"

struct row {
	struct session *session;
	const struct portal *portal;
	const char *columns[WAKEUP_COUNTERS]; /* of the source */
};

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

static bool within_limit(struct session *session, size_t size)
{
	return size <= MAX_RESULT ||
	       fail(&session->worker->error, LIMIT_EXCEEDED,
	            "the result exceeds the limit of %d MiB", MAX_RESULT / MIB);
}

static bool evaluate(struct row *row, const struct expression *expression, const char **value);

static bool evaluate_call(struct row *row, const struct expression *expression, const char **value)
{
	struct call call = {.session = row->session, .result = ""};
	const char **next = call.arguments;

	for (const struct expression *each = expression->arguments; each; each = each->next)
		if (!evaluate(row, each, next++))
			return false;
	if (!expression->function->run(&call))
		return false;
	*value = call.result;
	return true;
}

static bool evaluate(struct row *row, const struct expression *expression, const char **value)
{
	struct worker_state *worker = row->session->worker;

	switch (expression->kind) {
	case PARAMETER:
		*value = row->portal->values[expression->index - 1];
		return true;
	case COLUMN:
		*value = row->columns[expression->index];
		return true;
	case CALL:
		return evaluate_call(row, expression, value) &&
		       within_limit(row->session, worker->values.size);
	case CAST:
		return evaluate(row, expression->arguments, value) &&
		       value_cast(expression->arguments->type, expression->type, value,
		                  &worker->values, &worker->error) &&
		       within_limit(row->session, worker->values.size);
	default:
		*value = expression->text;
		return true;
	}
}

/*
 * Move on to the source's next row, or return false if there is none. The portal may go on pointing
 * at a subscription, since subscriptions end only at a commit, which drops every portal.
 */
static bool advance(struct session *session, struct portal *portal)
{
	if (portal->done || portal->statement->source == NO_ROWS)
		return false;
	if (portal->statement->source != EACH_CHANNEL)
		return portal->rows == 0;

	const struct table *channels = &session->listener.subscriptions;

	portal->channel =
		portal->rows ? table_next(channels, portal->channel) : table_first(channels);
	return portal->channel != NULL;
}

static bool put_fields(struct row *row)
{
	const struct statement *statement = row->portal->statement;
	struct session *session = row->session;
	size_t index = 0;

	if (statement->source == EACH_CHANNEL)
		row->columns[0] = row->portal->channel->key;
	else if (statement->source == WAKEUP_STATS)
		read_wakeup_counters(session, row->columns);
	else if (statement->from && !evaluate(row, statement->from, &row->columns[0]))
		return false;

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
static bool send_row(struct session *session, const struct portal *portal)
{
	struct buffer *fields = &session->worker->row;
	struct row row = {.session = session, .portal = portal};

	put_integer(fields, portal->statement->column_count, 2);

	bool ok = put_fields(&row);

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
