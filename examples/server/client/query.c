/*
 * query.c: the simple protocol. All of a query's syntax is checked before any of it runs. Its
 * statements are then parsed again one by one, so that a long query takes no more memory than
 * its text, and an offset is all that it needs to resume.
 */
#include "client/messages.h"
#include "execute/analyse.h"
#include "execute/complete.h"
#include "execute/execute.h"
#include "execute/rows.h"
#include "parse/parser.h"

static bool parse_next(struct lexer *lexer, struct statement *statement)
{
	arena_reset(lexer->arena);
	return parse_statement(lexer, statement);
}

/* Leaves the first statement in @first, and the lexer after it. */
static bool check_syntax(struct session *session, struct lexer *lexer, struct statement *first)
{
	lexer->notice = session_lexer_notice;
	lexer->context = session;
	if (!parse_next(lexer, first))
		return false;

	bool several = *lexer->at;

	while (*lexer->at)
		if (!parse_next(lexer, first))
			return false;
	lexer->notice = NULL;
	if (several)
		lexer->at = lexer->source;
	return !several || parse_next(lexer, first);
}

static bool run(struct session *session, struct statement *statement, bool first, bool last)
{
	struct transaction *transaction = &session->transaction;
	struct portal portal = {.statement = statement};

	session_start_transaction(session);
	if (transaction->state == NO_BLOCK && !(first && last))
		transaction->state = IMPLICIT_BLOCK;
	if (statement->kind == SQL_EMPTY) {
		reply_bare(&session->out, EMPTY_QUERY);
	} else {
		if (!analyse(session, statement, NULL, &session->worker->syntax))
			return false;
		store_drop_portal(&session->store, "");
		if (returns_rows(statement))
			describe_rows(&session->out, &portal);

		bool ok = execute(session, &portal, 0);

		arena_free(&portal.arena);
		if (!ok)
			return false;
	}
	/* The last tag follows the commit, so that a client never sees both it and an error. */
	if (last && !session->ending && !in_explicit_block(transaction))
		session->ending = COMMIT_DUE;
	return true;
}

static enum progress start(struct session *session, struct reader *body, struct lexer *lexer)
{
	struct statement statement;

	read_string(body);
	if (!read_end(body))
		return FAILED;
	store_drop_statement(&session->store, "");
	if (!check_syntax(session, lexer, &statement) ||
	    !run(session, &statement, true, !*lexer->at))
		return FAILED;
	return DONE;
}

enum progress handle_query(struct session *session, struct reader *body)
{
	struct lexer lexer = {
		.source = body->at,
		.at = body->at + session->query_offset,
		.arena = &session->worker->syntax,
		.error = body->error,
	};
	bool resumed = session->query_offset || session->ending;
	enum progress progress = resumed ? DONE : start(session, body, &lexer);
	struct statement statement;

	while (progress == DONE && (progress = complete_statement(session)) == DONE && *lexer.at) {
		if (session->out.size >= OUTPUT_PAUSE)
			progress = PENDING;
		else if (!parse_next(&lexer, &statement) ||
		         !run(session, &statement, false, !*lexer.at))
			progress = FAILED;
	}
	session->query_offset = progress == PENDING ? (size_t)(lexer.at - lexer.source) : 0;
	arena_reset(lexer.arena);
	return progress;
}
