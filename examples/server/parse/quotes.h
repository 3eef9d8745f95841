/* quotes.h: the part of the lexer that undoes quotes and escapes. */
#ifndef SERVER_QUOTES_H
#define SERVER_QUOTES_H

#include "parse/lexer.h"

/* Read the string or name whose opening quote is at @open. Returns NULL if the lexer fails. */
char *unquote(struct lexer *lexer, const char *open, bool backslashes);

/* Decode the escapes of U&'...' or U&"..." in place. */
void unescape_unicode(struct lexer *lexer, char *text, char escape);

#endif
