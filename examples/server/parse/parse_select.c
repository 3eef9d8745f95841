/*
 * parse_select.c: as much of SELECT as calling a function takes: constants, parameters, casts,
 * "||", arrays, calls and labels. FROM is in parse_from.c.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "execute/functions.h"
#include "parse/grammar.h"
#include "parse/keywords.h"
#include "wire/numeric.h"
#include "wire/types.h"

/* The `postgres` package for Node.js asks this on each connection, and is content with no rows. */
static const char array_types_query[] =
	"b.oid, b.typarray from pg_catalog.pg_type a left join pg_catalog.pg_type b on b.oid = "
	"a.typelem where a.typcategory = 'A' group by b.oid, b.typarray order by b.oid";

static struct expression *make(struct lexer *lexer, enum expression_kind kind, uint32_t type,
                               const char *text)
{
	struct expression *made = arena_allocate(lexer->arena, sizeof *made);

	*made = (struct expression){.kind = kind, .type = type, .text = text};
	return made;
}

/* Everything that walks an expression recurses, so its depth is limited here. */
static void check_depth(struct lexer *lexer, unsigned depth)
{
	if (depth > MAX_NESTING)
		lexer_fail(lexer, TOO_COMPLEX, "expression is nested more than 200 deep");
}

static struct expression *apply(struct lexer *lexer, struct expression *outer,
                                struct expression *arguments)
{
	outer->arguments = arguments;
	for (; arguments; arguments = arguments->next)
		if (arguments->depth >= outer->depth)
			outer->depth = arguments->depth + 1;
	check_depth(lexer, outer->depth);
	return outer;
}

bool skip_schema(struct lexer *lexer)
{
	if (!sees_any_word(lexer) || strcmp(lexer->token.text, "pg_catalog") != 0 ||
	    !token_is(peek(lexer), "."))
		return false;
	lexer_next(lexer);
	lexer_next(lexer);
	return true;
}

/* Whether a type's name goes on as that of an array. As in PostgreSQL, a size means nothing. */
static bool accepts_brackets(struct lexer *lexer)
{
	bool array = accepts(lexer, "array");

	while (accepts(lexer, "[")) {
		if (lexer->token.kind == TOKEN_INTEGER)
			lexer_next(lexer);
		expect(lexer, "]");
		array = true;
	}
	return array;
}

static uint32_t parse_type(struct lexer *lexer)
{
	skip_schema(lexer);
	if (!is_name(lexer->token)) {
		syntax_error(lexer);
		return 0;
	}

	bool varying = sees(lexer, "character") && token_is(peek(lexer), "varying");
	uint32_t type = varying ? TYPE_VARCHAR : type_named(lexer->token.text);

	if (!type_has_input(type))
		unsupported(lexer);
	lexer_next(lexer);
	if (varying)
		lexer_next(lexer);
	if (sees(lexer, "("))
		unsupported(lexer);
	return accepts_brackets(lexer) ? type_array(type) : type;
}

static struct expression *cast(struct lexer *lexer, struct expression *value, uint32_t type)
{
	struct expression *made = make(lexer, CAST, type, NULL);

	made->label = value->label;
	return apply(lexer, made, value);
}

static struct expression *parse_number(struct lexer *lexer, bool negative)
{
	bool integer = lexer->token.kind == TOKEN_INTEGER;

	if (!integer && lexer->token.kind != TOKEN_NUMERIC)
		(at_end(lexer) ? syntax_error : unsupported)(lexer);

	const char *text =
		lexer->failed ? "0"
			      : numeric_from_literal(lexer->token.text, negative, lexer->arena);

	if (!text)
		unsupported(lexer);
	lexer_next(lexer);
	errno = 0;

	long long value = integer && text ? strtoll(text, NULL, 10) : 0;

	if (!integer || errno)
		return make(lexer, CONSTANT, TYPE_NUMERIC, text);
	return make(lexer, CONSTANT, value == (int32_t)value ? TYPE_INT4 : TYPE_INT8, text);
}

void refuse_more(struct lexer *lexer)
{
	if (lexer->token.kind == TOKEN_OPERATOR || sees(lexer, "[") ||
	    (lexer->token.kind == TOKEN_WORD && continues_query(lexer->token.text)))
		unsupported(lexer);
}

/* Any number of expressions, and then @closer. */
static struct expression *parse_list(struct lexer *lexer, const char *closer, unsigned depth)
{
	struct expression *first = NULL;

	if (!sees(lexer, closer)) {
		struct expression *last = first = parse_expression(lexer, depth + 1);

		while (accepts(lexer, ","))
			last = last->next = parse_expression(lexer, depth + 1);
	}
	expect(lexer, closer);
	return first;
}

/* These two take any number of arguments, of any type, which no function in the table does. */
static enum expression_kind kind_of_call(const char *name)
{
	return strcmp(name, "concat") == 0     ? CONCAT
	       : strcmp(name, "coalesce") == 0 ? COALESCE
	                                       : CALL;
}

struct expression *parse_call(struct lexer *lexer, const char *name, unsigned depth)
{
	struct expression *call = make(lexer, kind_of_call(name), 0, name);

	call->label = name;
	expect(lexer, "(");
	if (call->kind == COALESCE && sees(lexer, ")"))
		syntax_error(lexer);
	return apply(lexer, call, parse_list(lexer, ")", depth));
}

static struct expression *parse_array(struct lexer *lexer, unsigned depth)
{
	struct expression *array = make(lexer, ARRAY, 0, NULL);

	array->label = "array";
	if (sees(lexer, "("))
		unsupported(lexer);
	expect(lexer, "[");
	if (sees(lexer, "["))
		unsupported(lexer);
	return apply(lexer, array, parse_list(lexer, "]", depth));
}

/* A call, a column, or a string that follows its type's name. */
static struct expression *parse_named(struct lexer *lexer, unsigned depth)
{
	skip_schema(lexer);

	struct token next = peek(lexer);

	if (next.kind == TOKEN_STRING) {
		uint32_t type = parse_type(lexer);

		return cast(lexer, make(lexer, CONSTANT, TYPE_UNKNOWN, take_token(lexer)), type);
	}
	if (token_is(next, "(")) {
		if (!is_function(lexer->token.text) && kind_of_call(lexer->token.text) == CALL)
			unsupported(lexer);
		return parse_call(lexer, take_token(lexer), depth);
	}

	struct expression *column = make(lexer, COLUMN, 0, expect_name(lexer));

	if (accepts(lexer, ".")) {
		column->table = column->text;
		if (accepts(lexer, "*"))
			column->kind = ALL_COLUMNS;
		else
			column->text = expect_name(lexer);
		if (sees(lexer, "(") || sees(lexer, "."))
			unsupported(lexer);
	}
	column->label = column->text;
	return column;
}

/* The keywords that stand for a value, or start one. */
static struct expression *parse_keyword(struct lexer *lexer, unsigned depth)
{
	if (accepts(lexer, "null"))
		return make(lexer, CONSTANT, TYPE_UNKNOWN, NULL);
	if (sees(lexer, "true") || sees(lexer, "false"))
		return make(lexer, CONSTANT, TYPE_BOOL, *take_token(lexer) == 't' ? "t" : "f");
	if (accepts(lexer, "array"))
		return parse_array(lexer, depth);
	if (accepts(lexer, "cast")) {
		expect(lexer, "(");

		struct expression *value = parse_expression(lexer, depth + 1);

		expect(lexer, "as");
		value = cast(lexer, value, parse_type(lexer));
		expect(lexer, ")");
		return value;
	}
	if (sees(lexer, "from") || sees(lexer, "as"))
		syntax_error(lexer);
	else if (!is_function(lexer->token.text))
		unsupported(lexer);

	struct expression *call = make(lexer, CALL, 0, take_token(lexer));

	call->label = call->text;
	if (strcmp(call->text, "current_schema") == 0 && accepts(lexer, "("))
		expect(lexer, ")");
	return call;
}

static struct expression *parse_operand(struct lexer *lexer, unsigned depth)
{
	struct expression *value;

	switch (lexer->token.kind) {
	case TOKEN_STRING:
		return make(lexer, CONSTANT, TYPE_UNKNOWN, take_token(lexer));
	case TOKEN_NATIONAL:
		return cast(lexer, make(lexer, CONSTANT, TYPE_UNKNOWN, take_token(lexer)),
		            TYPE_BPCHAR);
	case TOKEN_PARAMETER:
		value = make(lexer, PARAMETER, 0, take_token(lexer));
		value->index = strtoul(value->text, NULL, 10);
		if (value->index > lexer->parameters && value->index <= MAX_PARAMETERS)
			lexer->parameters = value->index;
		return value;
	case TOKEN_WORD:
	case TOKEN_QUOTED:
		return is_name(lexer->token) ? parse_named(lexer, depth)
		                             : parse_keyword(lexer, depth);
	case TOKEN_PUNCTUATION:
		expect(lexer, "(");
		value = parse_expression(lexer, depth + 1);
		if (sees(lexer, ","))
			unsupported(lexer);
		expect(lexer, ")");
		return value;
	default:
		return parse_number(lexer, !accepts(lexer, "+") && accepts(lexer, "-"));
	}
}

static struct expression *parse_casts(struct lexer *lexer, unsigned depth)
{
	struct expression *value = parse_operand(lexer, depth);

	while (accepts(lexer, "::"))
		value = cast(lexer, value, parse_type(lexer));
	return value;
}

struct expression *parse_expression(struct lexer *lexer, unsigned depth)
{
	check_depth(lexer, depth);

	struct expression *value = parse_casts(lexer, depth);

	while (accepts(lexer, "||")) {
		value->next = parse_casts(lexer, depth);
		value = apply(lexer, make(lexer, CALL, 0, "||"), value);
	}
	refuse_more(lexer);
	return value;
}

static struct expression *parse_column(struct lexer *lexer)
{
	if (accepts(lexer, "*"))
		return make(lexer, ALL_COLUMNS, 0, NULL);

	struct expression *column = parse_expression(lexer, 0);

	if (accepts(lexer, "as")) {
		if (!sees_any_word(lexer))
			syntax_error(lexer);
		column->label = take_token(lexer);
	} else if (lexer->token.kind == TOKEN_QUOTED ||
	           (sees_any_word(lexer) && !needs_as(lexer->token.text))) {
		column->label = take_token(lexer);
	} else if (!column->label && column->kind == CAST) {
		uint32_t element = type_element(column->type);

		column->label = type_name(element ? element : column->type);
	} else if (!column->label) {
		column->label = "?column?";
	}
	return column;
}

struct expression *parse_columns(struct lexer *lexer)
{
	struct expression *first = NULL, **end = &first;

	accepts(lexer, "all");
	if (at_end(lexer) || sees(lexer, "from") || sees(lexer, ")"))
		return NULL;
	do {
		*end = parse_column(lexer);
		end = &(*end)->next;
	} while (accepts(lexer, ","));
	return first;
}

/* Move past the tokens of @text, if the statement goes on with all of them. */
static bool accepts_text(struct lexer *lexer, const char *text)
{
	struct lexer ahead = *lexer;
	struct lexer wanted = {.source = text, .at = text, .arena = lexer->arena};

	ahead.notice = NULL;
	for (lexer_next(&wanted); wanted.token.kind != TOKEN_END; lexer_next(&wanted)) {
		if (ahead.token.kind != wanted.token.kind ||
		    strcmp(ahead.token.text, wanted.token.text) != 0)
			return false;
		lexer_next(&ahead);
	}
	ahead.notice = lexer->notice;
	*lexer = ahead;
	return true;
}

void parse_select(struct lexer *lexer, struct statement *statement)
{
	struct expression **end = &statement->columns;

	if (sees(lexer, "b") && accepts_text(lexer, array_types_query)) {
		statement->source = NO_ROWS;
		*end = make(lexer, CONSTANT, TYPE_OID, NULL);
		(*end)->label = "oid";
		(*end)->next = make(lexer, CONSTANT, TYPE_OID, NULL);
		(*end)->next->label = "typarray";
		return;
	}
	statement->columns = parse_columns(lexer);
	if (accepts(lexer, "from"))
		parse_from(lexer, statement);
	refuse_more(lexer);
}
