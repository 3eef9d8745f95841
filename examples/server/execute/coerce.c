/* coerce.c: as in PostgreSQL, a string or a parameter takes its type from where it is used. */
#include "execute/coerce.h"

#include <string.h>

#include "wire/values.h"

bool left_out(struct scope *scope, const char *what)
{
	return fail(scope->error, NOT_SUPPORTED, "%s is not supported; " NOT_A_DATABASE, what);
}

/* Whether PostgreSQL has a cast between two types that we can read. */
static bool has_cast(uint32_t from, uint32_t to)
{
	if (type_is_text(from) || type_is_text(to))
		return true;
	if (type_element(from) || type_element(to))
		return type_element(from) && type_element(to) &&
		       has_cast(type_element(from), type_element(to));
	return type_is_json(from) == type_is_json(to);
}

static bool check_cast(struct scope *scope, const struct expression *expression, uint32_t to)
{
	uint32_t from = expression->type;

	if (from == TYPE_UNKNOWN)
		return true;
	/* A value of a type that we cannot read can be printed, unless a client would supply it. */
	if (!type_has_input(from))
		return (type_is_text(to) && expression->kind != PARAMETER) ||
		       left_out(scope, "a cast from this type");
	if (has_cast(from, to))
		return true;
	if (from == TYPE_JSONB && !type_element(to))
		return left_out(scope, "a cast from jsonb to this type");
	return fail(scope->error, CANNOT_CAST, "cannot cast type %s to %s", type_name(from),
	            type_name(to));
}

bool coerce(struct scope *scope, struct expression *expression, uint32_t type)
{
	uint32_t from = expression->type;

	if (from == type)
		return true;
	if (!check_cast(scope, expression, type))
		return false;
	if (expression->kind == CONSTANT) {
		expression->type = type;
		scope->converted += expression->text ? strlen(expression->text) : 0;
		return value_cast(from, type, &expression->text, scope->arena, scope->error) &&
		       check_work(scope->converted + scope->arena->size, scope->error);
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

/* Widen *@common, if need be, to hold a value of @type too. */
static bool widen(struct scope *scope, uint32_t *common, uint32_t type)
{
	if (type == TYPE_UNKNOWN || type == *common)
		return true;
	if (!type_has_input(type) || (type_element(type) && type_element(*common)))
		return left_out(scope, "a list of values of these types");
	if (*common == TYPE_UNKNOWN) {
		*common = type;
	} else if (type_is_integer(*common) && type_is_integer(type)) {
		*common = type_size(type) > type_size(*common) ? type : *common;
	} else if (type_is_text(*common) && type_is_text(type)) {
		*common = type == TYPE_NAME && *common != TYPE_TEXT ? type : *common;
	} else {
		return fail(
			scope->error,
			type_is_json(*common) && type_is_json(type) ? CANNOT_CAST : TYPE_MISMATCH,
			"types %s and %s cannot be matched", type_name(*common), type_name(type));
	}
	return true;
}

bool coerce_to_common(struct scope *scope, struct expression *first, uint32_t *type)
{
	*type = TYPE_UNKNOWN;
	for (const struct expression *each = first; each; each = each->next)
		if (!widen(scope, type, each->type))
			return false;
	if (*type == TYPE_UNKNOWN)
		*type = TYPE_TEXT;
	for (struct expression *each = first; each; each = each->next)
		if (!coerce(scope, each, *type))
			return false;
	return true;
}
