/*
 * analyse.c: checks a statement's names and types. As in PostgreSQL, a string or a parameter takes
 * its type from where it is used.
 */
#include "execute/analyse.h"

#include "execute/functions.h"
#include "state/catalog.h"
#include "wire/values.h"

struct scope {
	struct statement *statement;
	struct parameters *parameters;
	struct arena *arena;
	struct error *error;
	/* What FROM provides. */
	const char *const *names;
	size_t count;
};

static bool analyse_expression(struct scope *scope, struct expression *expression);

static bool left_out(struct scope *scope, const char *what)
{
	return fail(scope->error, NOT_SUPPORTED, "%s is not supported; " PURPOSE, what);
}

static bool analyse_parameter(struct scope *scope, struct expression *expression)
{
	struct parameters *parameters = scope->parameters;
	size_t index = expression->index;

	if (!parameters || index < 1 || index > parameters->count)
		return fail(scope->error, UNKNOWN_PARAMETER, "there is no parameter $%s",
		            expression->text);
	expression->type =
		parameters->types[index - 1] ? parameters->types[index - 1] : TYPE_UNKNOWN;
	return true;
}

static bool check_table(struct scope *scope, const struct expression *column)
{
	const struct expression *from = scope->statement->from;

	return !column->table || (from && strcmp(from->label, column->table) == 0) ||
	       fail(scope->error, UNKNOWN_TABLE, "missing FROM-clause entry for table \"%s\"",
	            column->table);
}

static const char *column_name(const struct scope *scope, size_t index)
{
	return index == 0 && scope->statement->from_column ? scope->statement->from_column
	                                                   : scope->names[index];
}

static bool analyse_column(struct scope *scope, struct expression *column)
{
	if (!check_table(scope, column))
		return false;
	for (column->index = 0; column->index < scope->count; column->index++) {
		if (strcmp(column_name(scope, column->index), column->text) == 0) {
			column->type = scope->statement->from->type;
			return true;
		}
	}
	return fail(scope->error, UNKNOWN_COLUMN, "column \"%s\" does not exist", column->text);
}

/* A value of a type that we cannot read can still be printed, unless a client would supply it. */
static bool can_cast(const struct expression *expression, uint32_t type)
{
	return expression->type == TYPE_UNKNOWN || type_has_input(expression->type) ||
	       (type_is_text(type) && expression->kind != PARAMETER);
}

/* Turn @expression, in its place, into one of @type. A constant is converted at once. */
static bool coerce(struct scope *scope, struct expression *expression, uint32_t type)
{
	uint32_t from = expression->type;

	if (from == type)
		return true;
	if (!can_cast(expression, type))
		return left_out(scope, "a cast from this type");
	if (expression->kind == CONSTANT) {
		expression->type = type;
		return value_cast(from, type, &expression->text, scope->arena, scope->error);
	}
	if (from == TYPE_UNKNOWN) {
		uint32_t *deduced = &scope->parameters->types[expression->index - 1];

		if (*deduced && *deduced != type)
			return fail(scope->error, AMBIGUOUS_PARAMETER,
			            "inconsistent types deduced for parameter $%zu",
			            expression->index);
		expression->type = *deduced = type;
		return true;
	}

	struct expression *inner = arena_allocate(scope->arena, sizeof *inner);

	*inner = *expression;
	inner->next = NULL;
	expression->kind = CAST;
	expression->type = type;
	expression->arguments = inner;
	return true;
}

static bool passes_as(uint32_t type, uint32_t wanted)
{
	return type == wanted || type == TYPE_UNKNOWN ||
	       (wanted == TYPE_TEXT && type_is_text(type));
}

static const struct function *resolve(const struct expression *call)
{
	const struct expression *argument;
	size_t count = 0, fitting = 0;

	for (argument = call->arguments; argument; argument = argument->next)
		count++;

	const struct function *function = function_find(call->text, count);

	if (!function)
		return NULL;
	count = 0;
	for (argument = call->arguments; argument; argument = argument->next)
		fitting += passes_as(argument->type, function->arguments[count++]);
	/* Anything can be joined to text. */
	return fitting == count || (fitting > 0 && *function->name == '|') ? function : NULL;
}

static bool analyse_call(struct scope *scope, struct expression *call)
{
	struct expression *argument;

	for (argument = call->arguments; argument; argument = argument->next)
		if (!analyse_expression(scope, argument))
			return false;
	if (!(call->function = resolve(call)))
		return fail(
			scope->error, UNKNOWN_FUNCTION,
			"function %s does not exist for arguments of this number and these types",
			call->text);
	call->type = call->function->result;

	const uint32_t *wanted = call->function->arguments;

	for (argument = call->arguments; argument; argument = argument->next)
		if (!coerce(scope, argument, *wanted++))
			return false;
	return true;
}

/* pg_listening_channels() among the columns has the effect that it would have after FROM. */
static bool analyse_source_call(struct scope *scope, struct expression *call)
{
	if (call->function->source != EACH_CHANNEL || scope->statement->from)
		return left_out(scope, "calling this function other than as SELECT * FROM f()");
	scope->statement->source = EACH_CHANNEL;
	call->kind = COLUMN;
	call->index = 0;
	return true;
}

static bool analyse_cast(struct scope *scope, struct expression *cast)
{
	struct expression *value = cast->arguments;

	if (!analyse_expression(scope, value) || !coerce(scope, value, cast->type))
		return false;
	value->label = cast->label;
	value->next = cast->next;
	*cast = *value;
	return true;
}

static bool analyse_expression(struct scope *scope, struct expression *expression)
{
	switch (expression->kind) {
	case PARAMETER:
		return analyse_parameter(scope, expression);
	case COLUMN:
		return analyse_column(scope, expression);
	case ALL_COLUMNS:
		return left_out(scope, "a whole row as a value");
	case CALL:
		return analyse_call(scope, expression) &&
		       (expression->function->run || analyse_source_call(scope, expression));
	case CAST:
		return analyse_cast(scope, expression);
	default:
		return true;
	}
}

static bool analyse_from(struct scope *scope, struct expression *from)
{
	if (!analyse_call(scope, from))
		return false;
	if (from->function->source)
		scope->statement->source = from->function->source;

	bool stats = scope->statement->source == WAKEUP_STATS;

	scope->names = stats ? wakeup_counter_names : &from->label;
	scope->count = stats ? WAKEUP_COUNTERS : 1;
	return true;
}

/* Replace "*" with the columns that it stands for. */
static bool expand(struct scope *scope, struct expression *star)
{
	if (!check_table(scope, star))
		return false;
	if (scope->count == 0)
		return fail(scope->error, SYNTAX_ERROR,
		            "SELECT * with no tables specified is not valid");
	for (size_t i = scope->count; i-- > 0;) {
		const char *name = column_name(scope, i);
		struct expression *column = i ? arena_allocate(scope->arena, sizeof *column) : star;

		*column = (struct expression){
			.kind = COLUMN, .text = name, .label = name, .next = star->next};
		if (i)
			star->next = column;
	}
	return true;
}

static bool analyse_select(struct scope *scope)
{
	struct statement *statement = scope->statement;
	struct expression *column;

	if (statement->from && !analyse_from(scope, statement->from))
		return false;
	for (column = statement->columns; column; column = column->next) {
		if (++statement->column_count > MAX_COLUMNS)
			return fail(scope->error, TOO_MANY_COLUMNS,
			            "target lists can have at most %d entries", MAX_COLUMNS);
		if ((column->kind == ALL_COLUMNS && !expand(scope, column)) ||
		    !analyse_expression(scope, column))
			return false;
	}
	for (column = statement->columns; column; column = column->next) {
		if (column->type == TYPE_UNKNOWN && !coerce(scope, column, TYPE_TEXT))
			return false;
		if (column->kind == PARAMETER && !type_has_input(column->type))
			return left_out(scope, "a column of this type");
	}
	return true;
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
