/* evaluate.h: the value of an expression in one row. */
#ifndef SERVER_EVALUATE_H
#define SERVER_EVALUATE_H

#include "execute/session.h"

struct row {
	struct session *session;
	struct portal *portal;
	const char **fields;  /* of the source */
	const char **columns; /* of FROM */
};

/* The value lasts until the worker's arena of values is reset. */
bool evaluate(struct row *row, const struct expression *expression, const char **value);
/* The elements of a @call that returns a set. They last as long as the portal. */
bool evaluate_set(struct row *row, const struct expression *call, struct list *set);

/* Fails if @size is too much for the result of a statement. */
bool within_limit(struct session *session, size_t size);

#endif
