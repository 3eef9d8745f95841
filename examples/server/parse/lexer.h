/* lexer.h: SQL text as tokens, by the lexical rules of PostgreSQL 18. */
#ifndef SERVER_LEXER_H
#define SERVER_LEXER_H

#include "base/arena.h"
#include "wire/error.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,   /* a keyword or a name, in lower case */
	TOKEN_QUOTED, /* a name that was in double quotes */
	TOKEN_STRING,
	TOKEN_NATIONAL, /* N'...' */
	TOKEN_BITS,     /* B'...' or X'...' */
	TOKEN_INTEGER,  /* in decimal */
	TOKEN_NUMERIC,  /* a fraction, or too large for an integer */
	TOKEN_PARAMETER,
	TOKEN_OPERATOR,
	TOKEN_PUNCTUATION,
};

struct token {
	enum token_kind kind;
	const char *text;  /* its value, with quotes and escapes undone */
	const char *start; /* in the source */
};

/* After a failure, which sets the error, every token is TOKEN_END. */
struct lexer {
	const char *source; /* valid UTF-8, ending in a NUL */
	const char *at;
	struct token token;
	struct arena *arena;
	struct error *error;
	bool failed;
	size_t tokens;     /* read so far in this statement */
	size_t parameters; /* the highest valid one among them */
	/* Unless NULL, told of each name that is truncated. */
	void (*notice)(void *context, const struct error *notice);
	void *context;
};

/* Move on to the next token. */
void lexer_next(struct lexer *lexer);
/* Move lexer->at past semicolons, white space and comments. */
void lexer_skip_semicolons(struct lexer *lexer);
/* Fail at the current token, unless an earlier failure came first. */
void lexer_fail(struct lexer *lexer, const char *code, const char *problem);
/* The same, and tell the client what this server is for. */
void lexer_fail_left_out(struct lexer *lexer, const char *code, const char *problem);

#endif
