/* parse_set.c: SET, RESET, SHOW and transaction modes, which all come down to named settings. */
#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "common/buffer.h"
#include "parse/grammar.h"
#include "parse/keywords.h"

static struct assignment *assignment(struct lexer *lexer, const char *name, const char *value)
{
	struct assignment *made = arena_allocate(lexer->arena, sizeof *made);

	*made = (struct assignment){.name = name, .value = value};
	return made;
}

static const char *parse_isolation_level(struct lexer *lexer)
{
	expect(lexer, "level");
	if (accepts(lexer, "serializable"))
		return "serializable";
	if (accepts(lexer, "repeatable")) {
		expect(lexer, "read");
		return "repeatable read";
	}
	expect(lexer, "read");
	if (accepts(lexer, "uncommitted"))
		return "read uncommitted";
	expect(lexer, "committed");
	return "read committed";
}

static struct assignment *parse_mode(struct lexer *lexer)
{
	if (accepts(lexer, "isolation"))
		return assignment(lexer, "isolation", parse_isolation_level(lexer));
	if (accepts(lexer, "read")) {
		bool only = accepts(lexer, "only");

		if (!only)
			expect(lexer, "write");
		return assignment(lexer, "read_only", only ? "on" : "off");
	}
	if (accepts(lexer, "not")) {
		expect(lexer, "deferrable");
		return assignment(lexer, "deferrable", "off");
	}
	return accepts(lexer, "deferrable") ? assignment(lexer, "deferrable", "on") : NULL;
}

void parse_transaction_modes(struct lexer *lexer, struct statement *statement, const char *prefix)
{
	struct assignment **end = &statement->assignments;
	bool comma = false;

	for (; (*end = parse_mode(lexer)); end = &(*end)->next) {
		(*end)->name = arena_format(lexer->arena, "%stransaction_%s", prefix, (*end)->name);
		comma = accepts(lexer, ",");
	}
	if (comma)
		syntax_error(lexer);
}

static void expect_modes(struct lexer *lexer, struct statement *statement, const char *prefix)
{
	parse_transaction_modes(lexer, statement, prefix);
	if (!statement->assignments)
		syntax_error(lexer);
}

static bool accepts_pair(struct lexer *lexer, const char *first, const char *second)
{
	return sees(lexer, first) && token_is(peek(lexer), second) && accepts(lexer, first) &&
	       accepts(lexer, second);
}

/* Move the text that was built in @buffer to the arena. */
static const char *finish(struct lexer *lexer, struct buffer *buffer)
{
	const char *text = arena_copy(lexer->arena, buffer->data, buffer->size);

	buffer_free(buffer);
	return text;
}

static const char *parse_dotted_name(struct lexer *lexer)
{
	struct buffer name = {0};

	for (;;) {
		const char *part = expect_name(lexer);

		buffer_append(&name, part, strlen(part));
		if (!accepts(lexer, "."))
			return finish(lexer, &name);
		buffer_append(&name, ".", 1);
	}
}

static const char *parse_value(struct lexer *lexer)
{
	bool negative = accepts(lexer, "-"), sign = negative || accepts(lexer, "+");
	struct token token = lexer->token;

	if (token.kind == TOKEN_INTEGER || token.kind == TOKEN_NUMERIC)
		return arena_format(lexer->arena, "%s%s", negative ? "-" : "", take_token(lexer));

	bool word = token.kind == TOKEN_WORD && (!is_reserved(token.text) || sees(lexer, "on") ||
	                                         sees(lexer, "true") || sees(lexer, "false"));

	if (sign || !(word || token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED))
		syntax_error(lexer);
	return take_token(lexer);
}

static void append_as_name(struct buffer *list, const char *name)
{
	bool plain = (islower((unsigned char)*name) || *name == '_') && !is_reserved(name) &&
	             !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")];

	buffer_append(list, "\"", !plain);
	for (; *name; name++) {
		buffer_append(list, name, 1);
		buffer_append(list, name, *name == '"');
	}
	buffer_append(list, "\"", !plain);
}

static void parse_values(struct lexer *lexer, struct assignment *to)
{
	struct buffer list = {0};

	if (accepts(lexer, "default"))
		return;
	for (;;) {
		const char *value = parse_value(lexer);

		if (strcasecmp(to->name, "search_path") == 0)
			append_as_name(&list, value);
		else
			buffer_append(&list, value, strlen(value));
		if (!accepts(lexer, ","))
			break;
		buffer_append(&list, ", ", 2);
		to->list = true;
	}
	to->value = finish(lexer, &list);
}

/* An offset from UTC, in the one form that ORMs send: INTERVAL '+05:30' HOUR TO MINUTE. */
static const char *parse_zone_offset(struct lexer *lexer)
{
	const char *text = expect_string(lexer);

	if (fnmatch("[+-][0-9][0-9]:[0-5][0-9]", text, 0) != 0)
		unsupported(lexer);
	if (accepts(lexer, "hour") && !accepts_pair(lexer, "to", "minute"))
		unsupported(lexer);
	if (lexer->failed)
		return "";

	/* PostgreSQL shows it as a POSIX zone, whose own sign is the opposite. */
	bool west = *text == '-' && strcmp(text, "-00:00") != 0;
	int size = strcmp(text + 3, ":00") == 0 ? 2 : 5;

	return arena_format(lexer->arena, "<%c%.*s>%c%.*s", west ? '-' : '+', size, text + 1,
	                    west ? '+' : '-', size, text + 1);
}

/* The settings that have a form of their own, with no TO or "=". Returns NULL for the others. */
static struct assignment *parse_special(struct lexer *lexer)
{
	struct token next = peek(lexer);
	const char *name;

	if (token_is(next, "to") || token_is(next, "=") || token_is(next, "."))
		return NULL;
	if (accepts_pair(lexer, "time", "zone"))
		name = "timezone";
	else if (accepts_pair(lexer, "session", "authorization"))
		name = "session_authorization";
	else if (accepts(lexer, "names"))
		name = "client_encoding";
	else if (accepts(lexer, "schema"))
		name = "search_path";
	else if (accepts(lexer, "role"))
		name = "role";
	else
		return NULL;

	struct assignment *made = assignment(lexer, name, NULL);

	if (strcmp(name, "timezone") == 0 && accepts(lexer, "interval")) {
		made->value = parse_zone_offset(lexer);
		return made;
	}
	if (strcmp(name, "timezone") == 0 && accepts(lexer, "local"))
		return made;
	if (strcmp(name, "client_encoding") == 0 && at_end(lexer))
		return made;
	parse_values(lexer, made);
	if (made->list)
		syntax_error(lexer);
	return made;
}

void parse_set(struct lexer *lexer, struct statement *statement)
{
	struct token next = peek(lexer);

	if (is_name(next) && !token_is(next, "characteristics")) {
		statement->local = accepts(lexer, "local");
		if (!statement->local)
			accepts(lexer, "session");
	}
	if (sees(lexer, "constraints") ||
	    (sees(lexer, "transaction") && token_is(peek(lexer), "snapshot"))) {
		unsupported(lexer);
	} else if (accepts(lexer, "transaction")) {
		statement->kind = SQL_SET_TRANSACTION;
		expect_modes(lexer, statement, "");
	} else if (accepts_pair(lexer, "session", "characteristics")) {
		expect(lexer, "as");
		expect(lexer, "transaction");
		expect_modes(lexer, statement, "default_");
	} else if (!(statement->assignments = parse_special(lexer))) {
		statement->assignments = assignment(lexer, parse_dotted_name(lexer), NULL);
		if (sees(lexer, "from"))
			unsupported(lexer);
		if (!accepts(lexer, "to"))
			expect(lexer, "=");
		parse_values(lexer, statement->assignments);
	}
}

static const char *parse_setting_name(struct lexer *lexer)
{
	if (accepts_pair(lexer, "time", "zone"))
		return "timezone";
	if (accepts_pair(lexer, "session", "authorization"))
		return "session_authorization";
	if (accepts_pair(lexer, "transaction", "isolation")) {
		expect(lexer, "level");
		return "transaction_isolation";
	}
	return parse_dotted_name(lexer);
}

void parse_reset(struct lexer *lexer, struct statement *statement)
{
	if (accepts(lexer, "all"))
		statement->kind = SQL_RESET_ALL;
	else
		statement->assignments = assignment(lexer, parse_setting_name(lexer), NULL);
}

void parse_show(struct lexer *lexer, struct statement *statement)
{
	if (sees(lexer, "all"))
		unsupported(lexer);
	statement->name = parse_setting_name(lexer);
}
