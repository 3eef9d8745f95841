/* keywords.h: the words that PostgreSQL 18 does not take for a name everywhere. */
#ifndef SERVER_KEYWORDS_H
#define SERVER_KEYWORDS_H

#include <stdbool.h>

/* Can name nothing without quotes. */
bool is_reserved(const char *word);
/* Can name a type, a function or a setting's value, but no channel, savepoint or column. */
bool is_function_word(const char *word);
/* Can label a column only after AS. */
bool needs_as(const char *word);
/* Starts a statement that only a database can run. */
bool is_database_command(const char *word);
/* Goes on from a whole expression in a way that only a database can follow. */
bool continues_query(const char *word);

#endif
