/* catalogs.h: telling a query of PostgreSQL's system catalogs from other SQL that is left out. */
#ifndef SERVER_CATALOGS_H
#define SERVER_CATALOGS_H

#include "parse/lexer.h"

/* If the statement at @start, on which @lexer has failed, reads a catalog, make that its error. */
void explain_catalog_query(const struct lexer *lexer, const char *start);

#endif
