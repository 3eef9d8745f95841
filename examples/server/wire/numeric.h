/* numeric.h: constants of type numeric, which can be shown but not computed with. */
#ifndef SERVER_NUMERIC_H
#define SERVER_NUMERIC_H

#include <stdbool.h>

#include "base/arena.h"
#include "common/buffer.h"

/* A literal as PostgreSQL prints it. NULL if it is not decimal, or has over 1,000 digits. */
const char *numeric_from_literal(const char *literal, bool negative, struct arena *arena);
/* Write such a value as a binary field. */
void put_numeric(struct buffer *out, const char *value);

#endif
