/* expressions.c: finds what each name in an expression stands for, from the inside out. */
#include "execute/expressions.h"

#include <string.h>

#include "execute/functions.h"
#include "wire/types.h"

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

static bool is_alias(const struct from *from, const char *name)
{
	return from && from->alias && strcmp(from->alias, name) == 0;
}

bool check_table(struct scope *scope, const struct expression *column)
{
	return !column->table || is_alias(scope->from, column->table) ||
	       fail(scope->error, UNKNOWN_TABLE, "missing FROM-clause entry for table \"%s\"",
	            column->table);
}

static bool analyse_column(struct scope *scope, struct expression *column)
{
	const struct from *from = scope->from;
	size_t index = 0, matches = 0;

	if (!check_table(scope, column))
		return false;
	for (const struct expression *each = from ? from->columns : NULL; each; each = each->next) {
		if (strcmp(each->label, column->text) == 0) {
			column->index = index;
			column->type = each->type;
			matches++;
		}
		index++;
	}
	if (matches > 0)
		return matches == 1 || fail(scope->error, AMBIGUOUS_COLUMN,
		                            "column reference \"%s\" is ambiguous", column->text);
	if (column->table || !from || !is_alias(from, column->text))
		return fail(scope->error, UNKNOWN_COLUMN, "column \"%s\" does not exist",
		            column->text);
	/* An alias stands for the whole row, which for a function of one column is its value. */
	if (!from->call || index != 1)
		return left_out(scope, "a whole row as a value");
	column->index = 0;
	column->type = from->columns->type;
	return true;
}

static bool analyse_arguments(struct scope *scope, struct expression *outer)
{
	for (struct expression *each = outer->arguments; each; each = each->next)
		if (!analyse_expression(scope, each))
			return false;
	return true;
}

static bool passes_as(uint32_t type, uint32_t wanted)
{
	return type == wanted || type == TYPE_UNKNOWN ||
	       (wanted == TYPE_TEXT && type_is_text(type)) ||
	       (wanted == TYPE_ANY_ARRAY && type_element(type));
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

static bool no_such_function(struct scope *scope, const struct expression *call)
{
	return fail(scope->error, UNKNOWN_FUNCTION,
	            "function %s does not exist for arguments of this number and these types",
	            call->text);
}

/* Whether PostgreSQL would take @left || @right to join arrays or jsonb, and not text. */
static bool joins_compounds(uint32_t left, uint32_t right)
{
	return type_element(left) || type_element(right) ||
	       ((left == TYPE_JSONB || right == TYPE_JSONB) && !type_is_text(left) &&
	        !type_is_text(right));
}

bool analyse_call(struct scope *scope, struct expression *call)
{
	struct expression *first = call->arguments;

	if (!analyse_arguments(scope, call))
		return false;
	if (*call->text == '|' && first && first->next &&
	    joins_compounds(first->type, first->next->type))
		return left_out(scope, "joining arrays or jsonb");
	if (!(call->function = resolve(call)))
		return no_such_function(scope, call);

	const uint32_t *wanted = call->function->arguments;

	call->type = call->function->result;
	if (first && *wanted == TYPE_ANY_ARRAY) {
		call->type = type_element(first->type);
		return call->type || fail(scope->error, AMBIGUOUS_FUNCTION,
		                          "function %s(unknown) is not unique: cast its argument, "
		                          "as in $1::text[]",
		                          call->text);
	}
	for (struct expression *argument = first; argument; argument = argument->next)
		if (!coerce(scope, argument, *wanted++))
			return false;
	return true;
}

bool add_set(struct scope *scope, struct expression *call)
{
	struct expression **end = &scope->statement->sets;

	for (call->index = 0; *end; end = &(*end)->next)
		call->index++;
	if (call->index == MAX_FROM_COLUMNS)
		return left_out(scope, "calling so many functions that return sets");
	*end = arena_allocate(scope->arena, sizeof **end);
	**end = *call;
	(*end)->next = NULL;
	call->kind = FIELD;
	scope->statement->source = EACH_ELEMENT;
	return true;
}

/* A set among the columns has the effect that it would have after FROM. */
static bool analyse_column_call(struct scope *scope, struct expression *call)
{
	struct statement *statement = scope->statement;
	bool allowed = scope->sets_allowed;

	scope->sets_allowed = allowed && !returns_set(call->text);
	if (!analyse_call(scope, call))
		return false;
	scope->sets_allowed = allowed;

	enum source source = call->function->source;

	if (source == ONE_ROW)
		return true;
	if (!allowed || source == WAKEUP_STATS || source == EACH_CLIENT ||
	    (statement->source != ONE_ROW && statement->source != source))
		return left_out(scope, "calling this function other than as SELECT * FROM f()");
	if (source == EACH_ELEMENT)
		return add_set(scope, call);
	statement->source = source;
	call->kind = FIELD;
	call->index = 0;
	return true;
}

/* @element is the type that a cast around the array asks for, or 0. */
static bool analyse_array(struct scope *scope, struct expression *array, uint32_t element)
{
	if (!analyse_arguments(scope, array))
		return false;
	for (struct expression *each = array->arguments; each; each = each->next) {
		if (type_element(each->type))
			return left_out(scope, "an array inside ARRAY[]");
		if (element && !coerce(scope, each, element))
			return false;
	}
	if (!element && !array->arguments)
		return fail(scope->error, INDETERMINATE_TYPE,
		            "cannot determine type of empty array");
	if (!element && !coerce_to_common(scope, array->arguments, &element))
		return false;
	array->type = type_array(element);
	return true;
}

static bool analyse_coalesce(struct scope *scope, struct expression *call)
{
	bool allowed = scope->sets_allowed;

	scope->sets_allowed = false;
	if (!analyse_arguments(scope, call))
		return false;
	scope->sets_allowed = allowed;
	return coerce_to_common(scope, call->arguments, &call->type);
}

/* It takes each value as it is printed, so it gives no type to a parameter. */
static bool analyse_concat(struct scope *scope, struct expression *call)
{
	size_t count = 0;

	if (!analyse_arguments(scope, call))
		return false;
	for (const struct expression *each = call->arguments; each; each = each->next) {
		if (++count > MAX_VARIADIC)
			return fail(scope->error, TOO_MANY_ARGUMENTS,
			            "cannot pass more than %d arguments to a function",
			            MAX_VARIADIC);
		if (each->kind == PARAMETER && each->type == TYPE_UNKNOWN)
			return fail(scope->error, INDETERMINATE_TYPE,
			            "could not determine data type of parameter $%zu", each->index);
		if (each->kind == PARAMETER && !type_has_input(each->type))
			return left_out(scope, "a parameter of this type");
	}
	call->type = TYPE_TEXT;
	return count > 0 || no_such_function(scope, call);
}

static bool analyse_cast(struct scope *scope, struct expression *cast)
{
	struct expression *value = cast->arguments;
	bool ok = value->kind == ARRAY ? analyse_array(scope, value, type_element(cast->type))
	                               : analyse_expression(scope, value);

	if (!ok || !coerce(scope, value, cast->type))
		return false;
	value->label = cast->label;
	value->next = cast->next;
	*cast = *value;
	return true;
}

bool analyse_expression(struct scope *scope, struct expression *expression)
{
	switch (expression->kind) {
	case PARAMETER:
		return analyse_parameter(scope, expression);
	case COLUMN:
		return analyse_column(scope, expression);
	case ALL_COLUMNS:
		return left_out(scope, "a whole row as a value");
	case CALL:
		return analyse_column_call(scope, expression);
	case CAST:
		return analyse_cast(scope, expression);
	case ARRAY:
		return analyse_array(scope, expression, 0);
	case COALESCE:
		return analyse_coalesce(scope, expression);
	case CONCAT:
		return analyse_concat(scope, expression);
	default:
		return true;
	}
}
