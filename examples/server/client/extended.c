/*
 * extended.c: the extended protocol. Parse makes a statement, Bind a portal, Execute runs that,
 * and Sync commits unless BEGIN came first. Checks are in PostgreSQL's order, so that a message
 * with several faults gets the same error.
 */
#include "client/messages.h"
#include "execute/analyse.h"
#include "execute/complete.h"
#include "execute/execute.h"
#include "execute/rows.h"
#include "parse/parser.h"
#include "wire/values.h"

static bool parse_one(struct session *session, const char *text, struct prepared *prepared)
{
	struct error *error = &session->worker->error;
	struct lexer lexer = {.source = text,
	                      .at = text,
	                      .arena = &prepared->arena,
	                      .error = error,
	                      .notice = session_lexer_notice,
	                      .context = session};

	if (!parse_statement(&lexer, &prepared->statement))
		return false;
	return !*lexer.at || fail(error, SYNTAX_ERROR,
	                          "cannot insert multiple commands into a prepared statement");
}

static bool prepare(struct session *session, const char *text, struct reader declared, size_t count,
                    struct prepared *prepared)
{
	struct statement *statement = &prepared->statement;
	struct parameters *parameters = &prepared->parameters;

	if (!parse_one(session, text, prepared))
		return false;
	parameters->count = count > statement->parameter_count ? count : statement->parameter_count;
	parameters->types = arena_allocate(&prepared->arena, parameters->count * sizeof(uint32_t));
	for (size_t i = 0; i < count; i++) {
		uint32_t type = read_unsigned(&declared, 4);

		parameters->types[i] = type == TYPE_UNKNOWN ? 0 : type;
	}
	if (statement->kind == SQL_EMPTY)
		return true;
	if (!analyse(session, statement, parameters, &prepared->arena))
		return false;
	for (size_t i = 0; i < parameters->count; i++)
		if (!parameters->types[i])
			return fail(declared.error, INDETERMINATE_TYPE,
			            "could not determine data type of parameter $%zu", i + 1);
	return true;
}

enum progress handle_parse(struct session *session, struct reader *body)
{
	const char *name = read_string(body), *text = read_string(body);
	size_t count = read_unsigned(body, 2);
	struct reader declared = *body;

	read_bytes(body, 4 * count);
	if (!read_end(body))
		return FAILED;
	session_start_transaction(session);
	if (!*name)
		store_drop_statement(&session->store, name);

	struct prepared *prepared = prepared_create();

	if (!prepare(session, text, declared, count, prepared) ||
	    !store_add_statement(&session->store, name, prepared, body->error)) {
		prepared_destroy(prepared);
		return FAILED;
	}
	reply_bare(&session->out, PARSE_COMPLETE);
	return DONE;
}

static bool bind_values(struct portal *portal, struct reader *body, const char *formats,
                        size_t format_count)
{
	const struct parameters *parameters = &portal->prepared->parameters;

	portal->values = arena_allocate(&portal->arena, parameters->count * sizeof(char *));
	for (size_t i = 0; i < parameters->count; i++) {
		unsigned format = format_code(formats, format_count, i);
		uint32_t size = read_unsigned(body, 4);
		const char *data = size == UINT32_MAX ? NULL : read_bytes(body, size);

		if (body->failed || !check_format(format, body->error))
			return false;
		if (data && !value_from_wire(parameters->types[i], format == BINARY_FORMAT, data,
		                             size, &portal->values[i], &portal->arena, body->error))
			return false;
		if (!check_work(portal->arena.size, body->error))
			return false;
	}
	return true;
}

static bool bind_formats(struct portal *portal, struct reader *body)
{
	size_t count = read_unsigned(body, 2), columns = portal->statement->column_count;
	const char *formats = read_bytes(body, 2 * count);

	if (!read_end(body))
		return false;
	if (returns_rows(portal->statement) && count > 1 && count != columns)
		return fail(body->error, PROTOCOL_VIOLATION,
		            "bind message has %zu result formats but query has %zu columns", count,
		            columns);
	portal->formats = arena_copy(&portal->arena, formats, 2 * count);
	portal->format_count = count;
	return true;
}

static bool bind_portal(struct session *session, struct reader *body)
{
	const char *name = read_string(body), *statement_name = read_string(body);
	struct error *error = body->error;
	struct prepared *prepared;

	if (body->failed ||
	    !(prepared = store_find_statement(&session->store, statement_name, error)))
		return false;
	session_start_transaction(session);

	size_t format_count = read_unsigned(body, 2);
	const char *formats = read_bytes(body, 2 * format_count);
	size_t count = read_unsigned(body, 2);

	if (body->failed)
		return false;
	if (format_count > 1 && format_count != count)
		return fail(error, PROTOCOL_VIOLATION,
		            "bind message has %zu parameter formats but %zu parameters",
		            format_count, count);
	if (count != prepared->parameters.count)
		return fail(error, PROTOCOL_VIOLATION,
		            "bind message supplies %zu parameters, but prepared statement \"%s\" "
		            "requires %zu",
		            count, statement_name, prepared->parameters.count);
	if (!may_run(session, &prepared->statement))
		return false;

	size_t size = (size_t)(body->end - body->at) + 2 * count * sizeof(char *);
	struct portal *portal = store_add_portal(&session->store, name, prepared, size, error);

	if (!portal)
		return false;
	if (bind_values(portal, body, formats, format_count) && bind_formats(portal, body) &&
	    store_recount_portal(&session->store, portal, error))
		return true;
	store_drop_portal(&session->store, name);
	return false;
}

enum progress handle_bind(struct session *session, struct reader *body)
{
	if (!bind_portal(session, body))
		return FAILED;
	reply_bare(&session->out, BIND_COMPLETE);
	return DONE;
}

/* Describe and Close name either a statement ('S') or a portal ('P'). Returns 0 on failure. */
static char read_target(struct reader *body, const char **name)
{
	char kind = (char)read_unsigned(body, 1);

	*name = read_string(body);
	if (!read_end(body))
		return 0;
	if (kind == 'S' || kind == 'P')
		return kind;
	error_set(body->error, PROTOCOL_VIOLATION, "invalid message subtype %d", kind);
	return 0;
}

static bool may_describe(struct session *session, const struct statement *statement)
{
	return !returns_rows(statement) || session->transaction.state != FAILED_BLOCK ||
	       may_run(session, statement);
}

static bool describe_statement(struct session *session, const struct prepared *prepared)
{
	if (!prepared || !may_describe(session, &prepared->statement))
		return false;

	struct buffer *out = &session->out;
	size_t mark = reply_begin(out, PARAMETER_DESCRIPTION);

	put_integer(out, prepared->parameters.count, 2);
	for (size_t i = 0; i < prepared->parameters.count; i++)
		put_integer(out, prepared->parameters.types[i], 4);
	reply_end(out, mark);
	describe_rows(out, &(struct portal){.statement = &prepared->statement});
	return true;
}

static bool describe_portal(struct session *session, const struct portal *portal)
{
	if (!portal || !may_describe(session, portal->statement))
		return false;
	describe_rows(&session->out, portal);
	return true;
}

enum progress handle_describe(struct session *session, struct reader *body)
{
	const struct store *store = &session->store;
	const char *name;
	char kind = read_target(body, &name);

	if (!kind)
		return FAILED;
	session_start_transaction(session);
	return done_if(kind == 'S' ? describe_statement(session, store_find_statement(store, name,
	                                                                              body->error))
	                           : describe_portal(session,
	                                             store_find_portal(store, name, body->error)));
}

enum progress handle_close(struct session *session, struct reader *body)
{
	const char *name;
	char kind = read_target(body, &name);

	if (!kind)
		return FAILED;
	(kind == 'S' ? store_drop_statement : store_drop_portal)(&session->store, name);
	reply_bare(&session->out, CLOSE_COMPLETE);
	return DONE;
}

static bool run_portal(struct session *session, struct reader *body)
{
	const char *name = read_string(body);
	int32_t limit = (int32_t)read_unsigned(body, 4);
	struct portal *portal;

	if (!read_end(body) || !(portal = store_find_portal(&session->store, name, body->error)))
		return false;
	if (portal->statement->kind == SQL_EMPTY) {
		reply_bare(&session->out, EMPTY_QUERY);
		return true;
	}
	if (!may_run(session, portal->statement) ||
	    !execute(session, portal, limit > 0 ? limit : 0))
		return false;
	/* Whatever else comes before Sync shares this statement's transaction. */
	if (session->transaction.state == NO_BLOCK)
		session->transaction.state = IMPLICIT_BLOCK;
	return true;
}

enum progress handle_execute(struct session *session, struct reader *body)
{
	return session->ending || run_portal(session, body) ? complete_statement(session) : FAILED;
}

enum progress handle_sync(struct session *session, struct reader *body)
{
	if (!read_end(body))
		return FAILED;
	if (!in_explicit_block(&session->transaction))
		session->ending = COMMIT_DUE;
	return complete_statement(session);
}
