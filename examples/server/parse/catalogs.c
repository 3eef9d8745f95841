/*
 * catalogs.c: drivers read the catalogs with SQL far beyond our grammar, so this looks only at the
 * tokens. It never sees a statement that parses, so a wrong guess costs only an error's wording.
 */
#include "parse/catalogs.h"

#include <string.h>

#include "base/utf8.h"
#include "parse/grammar.h"

/* docs/server.md has the same for every client that was tried. */
static const char hint[] =
	"Set the client not to load types. Npgsql: Server Compatibility Mode=NoTypeLoading. "
	"SQLAlchemy: use_native_hstore=False. Django: leave django.contrib.postgres out. asyncpg: "
	"pass arrays as text[]. Active Record and Sequelize have no such setting: use the pg "
	"driver "
	"directly.";

static bool is_word(struct token token)
{
	return token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED;
}

static bool is_named(struct token token, const char *name)
{
	return is_word(token) && strcmp(token.text, name) == 0;
}

static bool leads_to_table(struct token token)
{
	static const char *const words[] = {"from", "join",   "table", "only",
	                                    "into", "update", "copy"};

	for (size_t i = 0; i < COUNT(words); i++)
		if (token_is(token, words[i]))
			return true;
	return false;
}

/* Move past a name where a table may stand. Returns that of the catalog, if it is one. */
static const char *take_catalog(struct lexer *lexer)
{
	struct token schema = {.kind = TOKEN_END}, name = lexer->token;

	for (lexer_next(lexer); accepts(lexer, ".") && is_word(lexer->token); lexer_next(lexer)) {
		schema = name;
		name = lexer->token;
	}
	/* A function is no catalog, and nor is the one view that the server has. */
	if (sees(lexer, "(") || is_named(name, "pg_stat_activity"))
		return NULL;
	if (is_named(schema, "pg_catalog") || is_named(schema, "information_schema"))
		return arena_format(lexer->arena, "%s.%s", schema.text, name.text);
	return !is_word(schema) && strncmp(name.text, "pg_", 3) == 0 ? name.text : NULL;
}

void explain_catalog_query(const struct lexer *lexer, const char *start)
{
	struct error ignored;
	struct lexer again = {
		.source = lexer->source, .at = start, .arena = lexer->arena, .error = &ignored};
	bool had_table = false, table_next = false;

	for (lexer_next(&again); !at_end(&again);) {
		struct token token = again.token;
		bool may_be_table = table_next;

		had_table |= leads_to_table(token);
		table_next = leads_to_table(token) ||
		             (had_table && (token_is(token, ",") || token_is(token, "(")));
		if (!may_be_table || !is_name(token)) {
			lexer_next(&again);
			continue;
		}

		const char *catalog = take_catalog(&again);

		if (catalog) {
			error_set(lexer->error, NOT_SUPPORTED,
			          "cannot read %s: nudge-server has no system catalogs", catalog);
			lexer->error->hint = hint;
			lexer->error->position =
				utf8_length(lexer->source, token.start - lexer->source) + 1;
			return;
		}
	}
}
