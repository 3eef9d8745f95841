/*
 * parser.c: parses every statement but SELECT (parse_select.c, parse_from.c) and those for
 * settings (parse_set.c).
 */
#include "parse/catalogs.h"
#include "parse/grammar.h"
#include "parse/keywords.h"

static void parse_notify(struct lexer *lexer, struct statement *statement)
{
	statement->name = expect_name(lexer);
	statement->payload = accepts(lexer, ",") ? expect_string(lexer) : "";
}

static void parse_name(struct lexer *lexer, struct statement *statement)
{
	statement->name = expect_name(lexer);
}

static void parse_unlisten(struct lexer *lexer, struct statement *statement)
{
	if (!accepts(lexer, "*"))
		parse_name(lexer, statement);
}

static void skip_work(struct lexer *lexer)
{
	if (!accepts(lexer, "work"))
		accepts(lexer, "transaction");
}

/* Skip an optional keyword that could also be the name that follows it. */
static void skip_noise(struct lexer *lexer, const char *word)
{
	if (!sees(lexer, word))
		return;

	enum token_kind next = peek(lexer).kind;

	if (next == TOKEN_WORD || next == TOKEN_QUOTED)
		lexer_next(lexer);
}

static void parse_begin(struct lexer *lexer, struct statement *statement)
{
	skip_work(lexer);
	parse_transaction_modes(lexer, statement, "");
}

static void parse_start(struct lexer *lexer, struct statement *statement)
{
	expect(lexer, "transaction");
	parse_transaction_modes(lexer, statement, "");
}

static void parse_chain(struct lexer *lexer, struct statement *statement)
{
	if (accepts(lexer, "and")) {
		statement->chain = !accepts(lexer, "no");
		expect(lexer, "chain");
	}
}

static void parse_end(struct lexer *lexer, struct statement *statement)
{
	if (sees(lexer, "prepared"))
		unsupported(lexer);
	skip_work(lexer);
	parse_chain(lexer, statement);
}

static void parse_savepoint_name(struct lexer *lexer, struct statement *statement)
{
	skip_noise(lexer, "savepoint");
	parse_name(lexer, statement);
}

static void parse_rollback(struct lexer *lexer, struct statement *statement)
{
	if (sees(lexer, "prepared"))
		unsupported(lexer);
	skip_work(lexer);
	if (accepts(lexer, "to")) {
		statement->kind = SQL_ROLLBACK_TO;
		parse_savepoint_name(lexer, statement);
	} else {
		parse_chain(lexer, statement);
	}
}

static void parse_discard(struct lexer *lexer, struct statement *statement)
{
	if (accepts(lexer, "all"))
		return;
	statement->kind = SQL_DISCARD_NOTHING;
	if (accepts(lexer, "plans"))
		statement->tag = "DISCARD PLANS";
	else if (accepts(lexer, "sequences"))
		statement->tag = "DISCARD SEQUENCES";
	else if (accepts(lexer, "temp") || accepts(lexer, "temporary"))
		statement->tag = "DISCARD TEMP";
	else
		syntax_error(lexer);
}

static void parse_deallocate(struct lexer *lexer, struct statement *statement)
{
	skip_noise(lexer, "prepare");
	if (accepts(lexer, "all"))
		statement->tag = "DEALLOCATE ALL";
	else
		parse_name(lexer, statement);
}

static void parse_close(struct lexer *lexer, struct statement *statement)
{
	if (accepts(lexer, "all"))
		statement->tag = "CLOSE CURSOR ALL";
	else
		parse_name(lexer, statement);
}

static const struct rule {
	const char *keyword;
	enum statement_kind kind;
	const char *tag;
	void (*parse)(struct lexer *lexer, struct statement *statement);
} rules[] = {
	{"notify", SQL_NOTIFY, "NOTIFY", parse_notify},
	{"select", SQL_SELECT, "SELECT", parse_select},
	{"listen", SQL_LISTEN, "LISTEN", parse_name},
	{"unlisten", SQL_UNLISTEN, "UNLISTEN", parse_unlisten},
	{"begin", SQL_BEGIN, "BEGIN", parse_begin},
	{"start", SQL_BEGIN, "START TRANSACTION", parse_start},
	{"commit", SQL_COMMIT, "COMMIT", parse_end},
	{"end", SQL_COMMIT, "COMMIT", parse_end},
	{"rollback", SQL_ROLLBACK, "ROLLBACK", parse_rollback},
	{"abort", SQL_ROLLBACK, "ROLLBACK", parse_end},
	{"savepoint", SQL_SAVEPOINT, "SAVEPOINT", parse_name},
	{"release", SQL_RELEASE, "RELEASE", parse_savepoint_name},
	{"set", SQL_SET, "SET", parse_set},
	{"reset", SQL_SET, "RESET", parse_reset},
	{"show", SQL_SHOW, "SHOW", parse_show},
	{"discard", SQL_DISCARD_ALL, "DISCARD ALL", parse_discard},
	{"deallocate", SQL_DEALLOCATE, "DEALLOCATE", parse_deallocate},
	{"with", SQL_SELECT, "SELECT", parse_with},
	{"close", SQL_CLOSE, "CLOSE CURSOR", parse_close},
};

static void parse_command(struct lexer *lexer, struct statement *statement)
{
	for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++) {
		if (accepts(lexer, rule->keyword)) {
			statement->kind = rule->kind;
			statement->tag = rule->tag;
			rule->parse(lexer, statement);
			return;
		}
	}
	if (sees(lexer, "(") ||
	    (lexer->token.kind == TOKEN_WORD && is_database_command(lexer->token.text)))
		unsupported(lexer);
	else
		lexer_fail_left_out(lexer, SYNTAX_ERROR, "syntax error");
}

bool parse_statement(struct lexer *lexer, struct statement *statement)
{
	*statement = (struct statement){.kind = SQL_EMPTY};
	lexer->tokens = lexer->parameters = 0;
	lexer_skip_semicolons(lexer);

	const char *start = lexer->at;

	lexer_next(lexer);
	if (lexer->token.kind != TOKEN_END)
		parse_command(lexer, statement);
	if (!at_end(lexer))
		syntax_error(lexer);
	if (lexer->failed)
		explain_catalog_query(lexer, start);
	lexer_skip_semicolons(lexer);
	statement->parameter_count = lexer->parameters;
	return !lexer->failed;
}
