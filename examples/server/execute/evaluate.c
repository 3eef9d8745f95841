/* evaluate.c: computes expressions, and counts the work so that no statement holds up a worker. */
#include "execute/evaluate.h"

#include "execute/functions.h"
#include "wire/array_text.h"
#include "wire/values.h"

/* What a value counts as, beside its bytes. */
enum {
	WORK_OF_A_VALUE = 16
};

bool within_limit(struct session *session, size_t size)
{
	return size <= MAX_RESULT ||
	       fail(&session->worker->error, LIMIT_EXCEEDED,
	            "the result exceeds the limit of %d MiB", MAX_RESULT / MIB);
}

static bool run_call(struct row *row, const struct expression *expression, struct call *call)
{
	const char **next = call->arguments;

	for (const struct expression *each = expression->arguments; each; each = each->next)
		if (!evaluate(row, each, next++))
			return false;
	return expression->function->run(call);
}

bool evaluate_set(struct row *row, const struct expression *expression, struct list *set)
{
	struct arena *arena = &row->portal->arena;
	struct call call = {.session = row->session, .set = set, .set_arena = arena};

	return run_call(row, expression, &call) &&
	       check_work(arena->size, &row->session->worker->error);
}

static bool evaluate_call(struct row *row, const struct expression *expression, const char **value)
{
	struct call call = {.session = row->session, .result = ""};
	bool ok = run_call(row, expression, &call);

	*value = call.result;
	return ok;
}

static bool evaluate_arguments(struct row *row, const struct expression *outer, struct list *values)
{
	for (const struct expression *each = outer->arguments; each; each = each->next) {
		const char *value;

		if (!evaluate(row, each, &value))
			return false;
		list_append(values, value, &row->session->worker->values);
	}
	return true;
}

static bool evaluate_array(struct row *row, const struct expression *expression, const char **value)
{
	struct worker_state *worker = row->session->worker;
	struct array array = {.dimensions = expression->arguments != NULL, .lower_bounds = {1}};

	if (!evaluate_arguments(row, expression, &array.elements))
		return false;
	array.lengths[0] = (int32_t)array.elements.count;
	*value = array_print(&array, &worker->values, &worker->error);
	return *value != NULL;
}

static bool evaluate_concat(struct row *row, const struct expression *call, const char **value)
{
	struct list parts = {0};
	size_t size = 0;

	if (!evaluate_arguments(row, call, &parts))
		return false;
	for (size_t i = 0; i < parts.count; i++)
		size += parts.items[i] ? strlen(parts.items[i]) : 0;
	if (!within_limit(row->session, size))
		return false;

	char *end = arena_allocate(&row->session->worker->values, size + 1);

	*value = end;
	for (size_t i = 0; i < parts.count; i++)
		end = parts.items[i] ? stpcpy(end, parts.items[i]) : end;
	return true;
}

static bool evaluate_coalesce(struct row *row, const struct expression *call, const char **value)
{
	*value = NULL;
	for (const struct expression *each = call->arguments; each && !*value; each = each->next)
		if (!evaluate(row, each, value))
			return false;
	return true;
}

static bool compute(struct row *row, const struct expression *expression, const char **value)
{
	struct worker_state *worker = row->session->worker;

	switch (expression->kind) {
	case PARAMETER:
		*value = row->portal->values[expression->index - 1];
		return true;
	case FIELD:
		*value = row->fields[expression->index];
		return true;
	case COLUMN:
		*value = row->columns[expression->index];
		return true;
	case ROW_NUMBER:
		*value = arena_format(&worker->values, "%zu", row->portal->rows + 1);
		return true;
	case CALL:
		return evaluate_call(row, expression, value);
	case CAST:
		return evaluate(row, expression->arguments, value) &&
		       value_cast(expression->arguments->type, expression->type, value,
		                  &worker->values, &worker->error);
	case ARRAY:
		return evaluate_array(row, expression, value);
	case CONCAT:
		return evaluate_concat(row, expression, value);
	case COALESCE:
		return evaluate_coalesce(row, expression, value);
	default:
		*value = expression->text;
		return true;
	}
}

bool evaluate(struct row *row, const struct expression *expression, const char **value)
{
	struct worker_state *worker = row->session->worker;

	if (!compute(row, expression, value))
		return false;
	row->portal->work += WORK_OF_A_VALUE + (*value ? strlen(*value) : 0);
	return within_limit(row->session, worker->values.size) &&
	       check_work(row->portal->work, &worker->error);
}
