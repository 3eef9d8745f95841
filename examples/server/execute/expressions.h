/* expressions.h: checking the names and types in one expression. */
#ifndef SERVER_EXPRESSIONS_H
#define SERVER_EXPRESSIONS_H

#include "execute/coerce.h"

/* Sets its type, which stays TYPE_UNKNOWN for a string or a parameter whose use must decide. */
bool analyse_expression(struct scope *scope, struct expression *expression);
/* The same for a call and its arguments, but one that returns a set stays a call. */
bool analyse_call(struct scope *scope, struct expression *call);
/* Make such a call one of the statement's sets, and leave in its place a FIELD that reads it. */
bool add_set(struct scope *scope, struct expression *call);

/* Fails if a table qualifies @column, and is not the one after FROM. */
bool check_table(struct scope *scope, const struct expression *column);

#endif
