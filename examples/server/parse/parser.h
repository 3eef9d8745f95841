/* parser.h: tokens as statements. Parsing needs no session. */
#ifndef SERVER_PARSER_H
#define SERVER_PARSER_H

#include "parse/lexer.h"
#include "state/statement.h"

/*
 * Parse the statement at lexer->at into the lexer's arena; it is SQL_EMPTY if none is left.
 * Leaves lexer->at on the next statement, or on the source's NUL after the last.
 */
bool parse_statement(struct lexer *lexer, struct statement *statement);

#endif
