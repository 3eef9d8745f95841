/* jsonb.h: the type jsonb, which is JSON in a normal form. */
#ifndef SERVER_JSONB_H
#define SERVER_JSONB_H

#include "base/arena.h"
#include "wire/error.h"

/* The byte before the text in the binary form. */
enum {
	JSONB_VERSION = 1
};

/*
 * For value_from_text(): replace *@value with the text that PostgreSQL would print for it, in
 * @arena. A failure leaves it as it was.
 */
bool jsonb_from_text(const char **value, struct arena *arena, struct error *error);

#endif
