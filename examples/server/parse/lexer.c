/*
 * lexer.c: white space, comments, names, numbers and operators. Quoted text is in quotes.c.
 * The server stays in the "C" locale, so <ctype.h> knows ASCII only, as PostgreSQL's lexer does.
 */
#include "parse/lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "parse/quotes.h"
#include "wire/values.h"

enum {
	LONGEST_QUOTATION = 80
};

static void fail_here(struct lexer *lexer, const char *code, const char *problem, const char *more)
{
	if (lexer->failed)
		return;

	const char *start = lexer->token.start;
	size_t size = lexer->at > start ? (size_t)(lexer->at - start) : strlen(start);
	size = utf8_span(start, size < LONGEST_QUOTATION ? size : LONGEST_QUOTATION);
	if (size == 0)
		error_set(lexer->error, code, "%s at end of input%s", problem, more);
	else
		error_set(lexer->error, code, "%s at or near \"%.*s\"%s", problem, (int)size, start,
		          more);
	lexer->error->position = utf8_length(lexer->source, start - lexer->source) + 1;
	lexer->failed = true;
	lexer->token.kind = TOKEN_END;
}

void lexer_fail(struct lexer *lexer, const char *code, const char *problem)
{
	fail_here(lexer, code, problem, "");
}

void lexer_fail_left_out(struct lexer *lexer, const char *code, const char *problem)
{
	fail_here(lexer, code, problem, "; " NOT_A_DATABASE);
}

static bool starts_name(char c)
{
	return isalpha((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static const char *skip_name(const char *at, bool dollars)
{
	while (starts_name(*at) || is_digit(*at) || (dollars && *at == '$'))
		at++;
	return at;
}

static bool starts(const char *at, const char pair[2])
{
	return at[0] == pair[0] && at[1] == pair[1];
}

static void skip_block_comment(struct lexer *lexer)
{
	const char *at = lexer->at + 2;

	for (size_t depth = 1; depth > 0;) {
		if (!*at) {
			lexer_fail(lexer, SYNTAX_ERROR, "unterminated /* comment");
			break;
		}
		int change = starts(at, "/*") - starts(at, "*/");

		depth += change;
		at += change ? 2 : 1;
	}
	lexer->at = at;
}

static void skip_space(struct lexer *lexer)
{
	for (;;) {
		lexer->token.start = lexer->at;
		if (isspace((unsigned char)*lexer->at))
			lexer->at++;
		else if (starts(lexer->at, "--"))
			lexer->at += strcspn(lexer->at, "\r\n");
		else if (starts(lexer->at, "/*"))
			skip_block_comment(lexer);
		else
			return;
	}
}

void lexer_skip_semicolons(struct lexer *lexer)
{
	for (skip_space(lexer); *lexer->at == ';'; skip_space(lexer))
		lexer->at++;
}

/* Make a token of the source up to @end. */
static char *take(struct lexer *lexer, enum token_kind kind, const char *end)
{
	char *text = arena_copy(lexer->arena, lexer->at, end - lexer->at);

	lexer->token.kind = kind;
	lexer->token.text = text;
	lexer->at = end;
	return text;
}

static void truncate_name(struct lexer *lexer, char *name)
{
	if (strnlen(name, MAX_SQL_NAME + 1) <= MAX_SQL_NAME)
		return;

	int size = (int)utf8_span(name, MAX_SQL_NAME);

	if (lexer->notice) {
		struct error notice;

		error_set(&notice, NAME_TOO_LONG,
		          "identifier \"%.*s\" will be truncated to \"%.*s\"",
		          (int)utf8_span(name, strnlen(name, 256)), name, size, name);
		lexer->notice(lexer->context, &notice);
	}
	name[size] = '\0';
}

static void scan_word(struct lexer *lexer)
{
	char *word = take(lexer, TOKEN_WORD, skip_name(lexer->at, true));

	for (char *c = word; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	truncate_name(lexer, word);
}

/* The character that starts escapes in the U& text just scanned. */
static char scan_escape_clause(struct lexer *lexer)
{
	struct lexer ahead = *lexer;

	skip_space(&ahead);
	if (ahead.failed || skip_name(ahead.at, true) != ahead.at + 7 ||
	    strncasecmp(ahead.at, "uescape", 7) != 0)
		return '\\';
	ahead.at += 7;
	skip_space(&ahead);
	/* Refusing U& here, unread, keeps a chain of such clauses from recursing. */
	if (tolower((unsigned char)*ahead.at) != 'u')
		lexer_next(&ahead);
	if (ahead.token.kind != TOKEN_STRING || ahead.at == ahead.token.start)
		lexer_fail(&ahead, SYNTAX_ERROR,
		           "UESCAPE must be followed by a simple string literal");
	else if (strlen(ahead.token.text) != 1 || isxdigit((unsigned char)*ahead.token.text) ||
	         strchr("+'\" \t\n\r\f\v", *ahead.token.text))
		lexer_fail(&ahead, SYNTAX_ERROR, "invalid Unicode escape character");
	lexer->at = ahead.at;
	lexer->failed = ahead.failed;
	return *ahead.token.text;
}

/* @prefix is the number of letters before the opening quote. */
static void scan_quoted(struct lexer *lexer, size_t prefix)
{
	int letter = prefix ? tolower((unsigned char)*lexer->at) : 0;
	bool name = lexer->at[prefix] == '"';
	char *text = unquote(lexer, lexer->at + prefix, letter == 'e');

	if (!text)
		return;
	if (name && !*text)
		lexer_fail(lexer, SYNTAX_ERROR, "zero-length delimited identifier");
	if (letter == 'u' && !lexer->failed) {
		char escape = scan_escape_clause(lexer);

		if (!lexer->failed)
			unescape_unicode(lexer, text, escape);
	}
	if (name && !lexer->failed)
		truncate_name(lexer, text);
	lexer->token.text = text;
	lexer->token.kind = name                             ? TOKEN_QUOTED
	                    : letter == 'n'                  ? TOKEN_NATIONAL
	                    : letter == 'b' || letter == 'x' ? TOKEN_BITS
	                                                     : TOKEN_STRING;
}

static void scan_dollar(struct lexer *lexer)
{
	const char *end = lexer->at + 1;

	if (is_digit(*end)) {
		lexer->at++;
		take(lexer, TOKEN_PARAMETER, end + strspn(end, "0123456789"));
		if (starts_name(*lexer->at))
			lexer_fail(lexer, SYNTAX_ERROR, "trailing junk after parameter");
		if (strtoull(lexer->token.text, NULL, 10) > INT32_MAX)
			lexer_fail(lexer, SYNTAX_ERROR, "parameter number too large");
		return;
	}
	end = skip_name(end, false);
	if (*end != '$') {
		take(lexer, TOKEN_PUNCTUATION, lexer->at + 1);
		return;
	}

	const char *tag = take(lexer, TOKEN_STRING, end + 1);
	size_t size = strlen(tag);

	end = strchr(lexer->at, '$');
	while (end && strncmp(end, tag, size) != 0)
		end = strchr(end + 1, '$');
	if (!end) {
		lexer_fail(lexer, SYNTAX_ERROR, "unterminated dollar-quoted string");
		return;
	}
	take(lexer, TOKEN_STRING, end);
	lexer->at += size;
}

static const char *skip_decimal(const char *at)
{
	while (is_digit(*at))
		at += at[1] == '_' && is_digit(at[2]) ? 2 : 1;
	return at;
}

static void scan_number(struct lexer *lexer)
{
	uint64_t value = 0;
	const char *whole = scan_unsigned(lexer->at, &value), *end = whole;

	if (skip_decimal(lexer->at) == whole) {
		if (end[0] == '.' && end[1] != '.')
			end = skip_decimal(end + 1);
		if (*end == 'e' || *end == 'E') {
			const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');

			end = is_digit(*exponent) ? skip_decimal(exponent) : end;
		}
	}
	take(lexer, TOKEN_NUMERIC, end);
	if (end == whole && value != UINT64_MAX) {
		lexer->token.kind = TOKEN_INTEGER;
		lexer->token.text = arena_format(lexer->arena, "%" PRIu64, value);
	}
	if (starts_name(*end)) {
		lexer->at = skip_name(end, true);
		lexer_fail(lexer, SYNTAX_ERROR, "trailing junk after numeric literal");
	}
}

static bool in_operator(char c)
{
	return c && strchr("+-*/<>=~!@#%^&|`?", c);
}

static void scan_operator(struct lexer *lexer)
{
	const char *end = lexer->at;
	bool standard = true;

	for (; in_operator(*end) && !starts(end, "--") && !starts(end, "/*"); end++)
		standard = standard && strchr("+-*/<>=", *end);
	/* So that "x=-1" needs no space. */
	while (standard && end > lexer->at + 1 && (end[-1] == '+' || end[-1] == '-'))
		end--;
	take(lexer, TOKEN_OPERATOR, end);
}

void lexer_next(struct lexer *lexer)
{
	if (lexer->failed)
		return;
	lexer->token = (struct token){.kind = TOKEN_END, .text = ""};
	skip_space(lexer);

	const char *at = lexer->at;

	if (++lexer->tokens > MAX_TOKENS)
		lexer_fail(lexer, TOO_COMPLEX, "statement has more than 100,000 tokens");
	else if (!*at)
		take(lexer, TOKEN_END, at);
	else if (*at == '\'' || *at == '"')
		scan_quoted(lexer, 0);
	else if (at[1] == '\'' && strchr("eEnNbBxX", *at))
		scan_quoted(lexer, 1);
	else if ((starts(at, "u&") || starts(at, "U&")) && (at[2] == '\'' || at[2] == '"'))
		scan_quoted(lexer, 2);
	else if (starts_name(*at))
		scan_word(lexer);
	else if (is_digit(*at) || (*at == '.' && is_digit(at[1])))
		scan_number(lexer);
	else if (*at == '$')
		scan_dollar(lexer);
	else if (in_operator(*at))
		scan_operator(lexer);
	else
		take(lexer, TOKEN_PUNCTUATION, at + (starts(at, "::") ? 2 : 1));
	if (lexer->failed)
		lexer->token.kind = TOKEN_END;
}
