/* grammar.c: the small steps over tokens of which the parser's rules are made. */
#include "parse/grammar.h"

#include <string.h>

#include "parse/keywords.h"

bool token_is(struct token token, const char *text)
{
	return (token.kind == TOKEN_WORD || token.kind == TOKEN_OPERATOR ||
	        token.kind == TOKEN_PUNCTUATION) &&
	       token.text[0] == text[0] && strcmp(token.text, text) == 0;
}

bool sees(const struct lexer *lexer, const char *text)
{
	return token_is(lexer->token, text);
}

bool accepts(struct lexer *lexer, const char *text)
{
	if (!sees(lexer, text))
		return false;
	lexer_next(lexer);
	return true;
}

void expect(struct lexer *lexer, const char *text)
{
	if (!accepts(lexer, text))
		syntax_error(lexer);
}

bool at_end(const struct lexer *lexer)
{
	return lexer->token.kind == TOKEN_END || sees(lexer, ";");
}

struct token peek(const struct lexer *lexer)
{
	struct error ignored;
	struct lexer ahead = *lexer;

	ahead.error = &ignored;
	ahead.notice = NULL;
	lexer_next(&ahead);
	return ahead.token;
}

const char *take_token(struct lexer *lexer)
{
	const char *text = lexer->failed ? "" : lexer->token.text;

	lexer_next(lexer);
	return text;
}

bool sees_any_word(const struct lexer *lexer)
{
	return lexer->token.kind == TOKEN_WORD || lexer->token.kind == TOKEN_QUOTED;
}

bool is_name(struct token token)
{
	return token.kind == TOKEN_QUOTED ||
	       (token.kind == TOKEN_WORD && !is_reserved(token.text) &&
	        !is_function_word(token.text));
}

const char *expect_name(struct lexer *lexer)
{
	if (!is_name(lexer->token))
		syntax_error(lexer);
	return take_token(lexer);
}

const char *expect_string(struct lexer *lexer)
{
	if (lexer->token.kind != TOKEN_STRING)
		syntax_error(lexer);
	return take_token(lexer);
}

void syntax_error(struct lexer *lexer)
{
	lexer_fail(lexer, SYNTAX_ERROR, "syntax error");
}

void unsupported(struct lexer *lexer)
{
	lexer_fail_left_out(lexer, NOT_SUPPORTED, "unsupported SQL");
}
