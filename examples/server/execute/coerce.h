/* coerce.h: what the files of analysis share, and PostgreSQL's rules for converting types. */
#ifndef SERVER_COERCE_H
#define SERVER_COERCE_H

#include "state/store.h"

struct scope {
	struct statement *statement;
	struct parameters *parameters;
	struct arena *arena;
	struct error *error;
	const struct from *from; /* whose columns can be named; NULL while it is analysed itself */
	bool sets_allowed;       /* a function that returns a set may be called here */
	size_t converted;        /* bytes of constants, so far */
};

/* Fail on valid SQL that the server does not run. */
bool left_out(struct scope *scope, const char *what);

/* Turn @expression, in its place, into one of @type, as a cast does. */
bool coerce(struct scope *scope, struct expression *expression, uint32_t type);
/* Give one type to every expression in the list at @first, as ARRAY and COALESCE do. */
bool coerce_to_common(struct scope *scope, struct expression *first, uint32_t *type);

#endif
