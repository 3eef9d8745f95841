/*
 * analyse.c: checks a statement's names and types. A SELECT has three layers: its source makes
 * rows of fields, FROM computes its columns from those, and the result computes its own from these.
 */
#include "execute/analyse.h"

#include "execute/activity_view.h"
#include "execute/expressions.h"
#include "execute/functions.h"
#include "state/catalog.h"
#include "wire/types.h"

/* Replace "*" with the columns that it stands for, and return the last of them. */
static struct expression *expand(struct scope *scope, struct expression *star)
{
	struct expression *column = star, *after = star->next;
	size_t index = 0;

	for (const struct expression *each = scope->from->columns; each; each = each->next) {
		if (index > 0)
			column = column->next = arena_allocate(scope->arena, sizeof *column);
		*column = (struct expression){.kind = COLUMN,
		                              .type = each->type,
		                              .label = each->label,
		                              .index = index++,
		                              .next = after};
	}
	return column;
}

static bool analyse_columns(struct scope *scope, struct expression *first, size_t *count)
{
	struct expression *column;

	*count = 0;
	for (column = first; column; column = column->next) {
		if (column->kind != ALL_COLUMNS) {
			if (!analyse_expression(scope, column))
				return false;
		} else if (!check_table(scope, column)) {
			return false;
		} else if (!scope->from) {
			return fail(scope->error, SYNTAX_ERROR,
			            "SELECT * with no tables specified is not valid");
		} else {
			column = expand(scope, column);
			*count += column->index;
		}
		if (++*count > MAX_COLUMNS)
			return fail(scope->error, TOO_MANY_COLUMNS,
			            "target lists can have at most %d entries", MAX_COLUMNS);
	}
	for (column = first; column; column = column->next) {
		if (column->type == TYPE_UNKNOWN && !coerce(scope, column, TYPE_TEXT))
			return false;
		if (column->kind == PARAMETER && !type_has_input(column->type))
			return left_out(scope, "a column of this type");
	}
	return true;
}

/* Give @from one more column. A FIELD reads the field that has the same place. */
static struct expression *add_column(struct scope *scope, struct from *from, struct expression made)
{
	struct expression **end = &from->columns;

	for (made.index = 0; *end; end = &(*end)->next)
		made.index++;
	made.next = NULL;
	*end = arena_allocate(scope->arena, sizeof **end);
	**end = made;
	return *end;
}

static void add_field(struct scope *scope, struct from *from, const char *name, uint32_t type)
{
	add_column(scope, from, (struct expression){.kind = FIELD, .type = type, .label = name});
}

/* After FROM, and only there, unnest(a, b) is unnest(a) beside unnest(b). */
static bool analyse_unnest_each(struct scope *scope, struct from *from)
{
	for (struct expression *array = from->call->arguments, *next; array; array = next) {
		struct expression *call = add_column(scope, from, *from->call);

		next = array->next;
		array->next = NULL;
		call->arguments = array;
		if (!analyse_call(scope, call) || !add_set(scope, call))
			return false;
	}
	return true;
}

static bool analyse_function(struct scope *scope, struct from *from)
{
	struct expression *call = from->call;

	if (!from->qualified && strcmp(call->text, "unnest") == 0 && call->arguments &&
	    call->arguments->next)
		return analyse_unnest_each(scope, from);
	if (!analyse_call(scope, call))
		return false;
	call->label = call->function->column ? call->function->column : from->alias;
	scope->statement->source = call->function->source;
	switch (call->function->source) {
	case EACH_ELEMENT:
		return add_set(scope, add_column(scope, from, *call));
	case EACH_CHANNEL:
		add_field(scope, from, call->label, call->type);
		return true;
	case EACH_CLIENT:
		for (size_t i = 0; i < ACTIVITY_COLUMNS; i++)
			add_field(scope, from, activity_columns[i].name, activity_columns[i].type);
		return true;
	case WAKEUP_STATS:
		for (size_t i = 0; i < WAKEUP_COUNTERS; i++)
			add_field(scope, from, wakeup_counter_names[i], call->type);
		return true;
	default:
		add_column(scope, from, *call);
		return true;
	}
}

static bool name_columns(struct scope *scope, struct from *from)
{
	size_t count = 0;

	for (struct expression *column = from->columns; column; column = column->next, count++) {
		if (count == MAX_FROM_COLUMNS)
			return left_out(scope, "FROM with so many columns");
		if (from->names[count])
			column->label = from->names[count];
	}
	if (count < MAX_FROM_COLUMNS && from->names[count])
		return fail(scope->error, BAD_COLUMN_REFERENCE,
		            "table \"%s\" has %zu columns available but more are specified",
		            from->alias, count);
	return count > 0 || left_out(scope, "FROM with no columns");
}

static bool analyse_from(struct scope *scope, struct from *from)
{
	size_t count;

	scope->sets_allowed = !from->call;
	if (from->call ? !analyse_function(scope, from)
	               : !analyse_columns(scope, from->columns, &count))
		return false;
	if (from->ordinality)
		add_column(scope, from,
		           (struct expression){
				   .kind = ROW_NUMBER, .type = TYPE_INT8, .label = "ordinality"});
	scope->from = from;
	return name_columns(scope, from);
}

static bool is_ordinality(const struct from *from, const struct expression *column)
{
	const struct expression *each = from->columns;

	if (column->kind != COLUMN)
		return false;
	for (size_t i = 0; i < column->index; i++)
		each = each->next;
	return each->kind == ROW_NUMBER;
}

/* Nothing is sorted, so the only order is the one that the rows have anyway. */
static bool check_order(struct scope *scope, struct expression *order)
{
	const struct expression *column = scope->statement->columns;
	bool plain_name = order->kind == COLUMN && !order->table;

	/* The name of a column of the result hides that of a column of FROM. */
	while (column && !(plain_name && strcmp(column->label, order->text) == 0))
		column = column->next;
	if (!column && !analyse_expression(scope, order))
		return false;
	return is_ordinality(scope->from, column ? column : order) ||
	       left_out(scope, "ORDER BY anything but the ordinality");
}

static bool analyse_select(struct scope *scope)
{
	struct statement *statement = scope->statement;
	struct from *from = statement->from;

	if (from && !analyse_from(scope, from))
		return false;
	scope->sets_allowed = !from;
	return analyse_columns(scope, statement->columns, &statement->column_count) &&
	       (!from || !from->order || check_order(scope, from->order));
}

/* SHOW runs as a SELECT of current_setting(). */
static bool analyse_show(struct session *session, struct scope *scope)
{
	struct statement *statement = scope->statement;
	const struct setting *setting = catalog_find(statement->name);
	struct expression *call = arena_allocate(scope->arena, 2 * sizeof *call);

	call[0] = (struct expression){.kind = CALL,
	                              .text = "current_setting",
	                              .label = setting ? setting->name : statement->name,
	                              .arguments = &call[1]};
	call[1] = (struct expression){.kind = CONSTANT, .type = TYPE_TEXT, .text = statement->name};
	statement->columns = call;
	return settings_get(&session->settings, statement->name, scope->error) &&
	       analyse_select(scope);
}

bool may_run(struct session *session, const struct statement *statement)
{
	enum statement_kind kind = statement->kind;

	if (session->transaction.state == FAILED_BLOCK && kind != SQL_COMMIT &&
	    kind != SQL_ROLLBACK && kind != SQL_ROLLBACK_TO)
		return fail(&session->worker->error, FAILED_TRANSACTION,
		            "current transaction is aborted, commands ignored until end of "
		            "transaction block");
	if (kind == SQL_SELECT)
		session->transaction.queried = true;
	return true;
}

bool analyse(struct session *session, struct statement *statement, struct parameters *parameters,
             struct arena *arena)
{
	struct scope scope = {.statement = statement,
	                      .parameters = parameters,
	                      .arena = arena,
	                      .error = &session->worker->error};

	if (!may_run(session, statement))
		return false;
	if (statement->kind == SQL_SHOW)
		return analyse_show(session, &scope);
	return statement->kind != SQL_SELECT || analyse_select(&scope);
}
