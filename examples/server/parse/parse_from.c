/*
 * parse_from.c: where a SELECT gets its rows. That is one function, or one subquery that has no
 * FROM of its own, which WITH may have named.
 */
#include <string.h>

#include "base/limits.h"
#include "execute/activity_view.h"
#include "execute/functions.h"
#include "parse/grammar.h"

static struct from *make_from(struct lexer *lexer)
{
	return arena_allocate(lexer->arena, sizeof(struct from));
}

/* New names for the first columns, if a bracket follows. */
static void parse_column_names(struct lexer *lexer, struct from *from)
{
	size_t count = 0;

	if (!accepts(lexer, "("))
		return;
	do {
		if (count == MAX_FROM_COLUMNS)
			unsupported(lexer);
		else
			from->names[count++] = expect_name(lexer);
	} while (accepts(lexer, ","));
	expect(lexer, ")");
}

static void parse_subquery(struct lexer *lexer, struct from *from)
{
	if (!accepts(lexer, "(") || !accepts(lexer, "select"))
		unsupported(lexer);
	from->columns = parse_columns(lexer);
	if (!accepts(lexer, ")"))
		(at_end(lexer) ? syntax_error : unsupported)(lexer);
}

static void parse_function(struct lexer *lexer, struct from *from)
{
	from->qualified = skip_schema(lexer);
	/* The one view runs as a function that needs no brackets. */
	if (is_name(lexer->token) && strcmp(lexer->token.text, ACTIVITY_VIEW) == 0) {
		from->alias = take_token(lexer);
		from->call = arena_allocate(lexer->arena, sizeof *from->call);
		*from->call = (struct expression){.kind = CALL, .text = from->alias};
		return;
	}
	if (!sees_any_word(lexer))
		syntax_error(lexer);
	else if (!(is_name(lexer->token) || sees(lexer, "current_schema")) ||
	         !is_function(lexer->token.text) || !token_is(peek(lexer), "("))
		unsupported(lexer);
	from->call = parse_call(lexer, take_token(lexer), 0);
	from->alias = from->call->text;
	if (accepts(lexer, "with")) {
		expect(lexer, "ordinality");
		from->ordinality = true;
	}
}

void parse_from(struct lexer *lexer, struct statement *statement)
{
	struct from *from = statement->from;

	if (from) {
		if (!is_name(lexer->token) || strcmp(lexer->token.text, from->alias) != 0)
			unsupported(lexer);
		lexer_next(lexer);
	} else {
		from = statement->from = make_from(lexer);
		(sees(lexer, "(") ? parse_subquery : parse_function)(lexer, from);
	}
	if (accepts(lexer, "as") || is_name(lexer->token)) {
		from->alias = expect_name(lexer);
		parse_column_names(lexer, from);
	}
	if (sees(lexer, ","))
		unsupported(lexer);
	if (from->ordinality && accepts(lexer, "order")) {
		expect(lexer, "by");
		from->order = parse_expression(lexer, 0);
		accepts(lexer, "asc");
		if (!at_end(lexer))
			unsupported(lexer);
	}
}

void parse_with(struct lexer *lexer, struct statement *statement)
{
	struct from *from = statement->from = make_from(lexer);

	from->alias = expect_name(lexer);
	parse_column_names(lexer, from);
	if (!accepts(lexer, "as"))
		unsupported(lexer);
	parse_subquery(lexer, from);
	if (!accepts(lexer, "select"))
		unsupported(lexer);
	statement->columns = parse_columns(lexer);
	if (!accepts(lexer, "from"))
		unsupported(lexer);
	parse_from(lexer, statement);
	refuse_more(lexer);
}
