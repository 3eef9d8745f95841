/*
 * grammar.h: what the files of the parser share. It descends with one token of look-ahead. After
 * a failure it sees only the end of input, so a rule need not check each step that it takes.
 */
#ifndef SERVER_GRAMMAR_H
#define SERVER_GRAMMAR_H

#include "parse/parser.h"

/* Whether the token is this keyword, operator or punctuation. */
bool sees(const struct lexer *lexer, const char *text);
/* The same, and move past it if so. */
bool accepts(struct lexer *lexer, const char *text);
void expect(struct lexer *lexer, const char *text);
/* Whether the statement has no more tokens. */
bool at_end(const struct lexer *lexer);
/* The token after this one. */
struct token peek(const struct lexer *lexer);
bool token_is(struct token token, const char *text);
/* Move past any token, and return its text. */
const char *take_token(struct lexer *lexer);

/* Whether the token is a keyword or a name, with quotes or without. */
bool sees_any_word(const struct lexer *lexer);
bool is_name(struct token token);
const char *expect_name(struct lexer *lexer);
const char *expect_string(struct lexer *lexer);

void syntax_error(struct lexer *lexer);
void unsupported(struct lexer *lexer);

/* Move past "pg_catalog.", and return whether it was there. */
bool skip_schema(struct lexer *lexer);
/* Fail on what is valid SQL after an expression, but not here. */
void refuse_more(struct lexer *lexer);
/* @depth counts the expressions around it. */
struct expression *parse_expression(struct lexer *lexer, unsigned depth);
/* Starts after the function's name. */
struct expression *parse_call(struct lexer *lexer, const char *name, unsigned depth);
/* The columns of a SELECT, if it has any. */
struct expression *parse_columns(struct lexer *lexer);

/* Each starts after its first keyword. */
void parse_with(struct lexer *lexer, struct statement *statement);
void parse_from(struct lexer *lexer, struct statement *statement);
void parse_select(struct lexer *lexer, struct statement *statement);
void parse_set(struct lexer *lexer, struct statement *statement);
void parse_reset(struct lexer *lexer, struct statement *statement);
void parse_show(struct lexer *lexer, struct statement *statement);
/* Any number of modes, as assignments to the settings whose names start with @prefix. */
void parse_transaction_modes(struct lexer *lexer, struct statement *statement, const char *prefix);

#endif
