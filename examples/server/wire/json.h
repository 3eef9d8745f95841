/* json.h: the type json, which keeps its text as it was given, and the walk that jsonb shares. */
#ifndef SERVER_JSON_H
#define SERVER_JSON_H

#include "base/list.h"
#include "wire/error.h"

enum json_kind {
	JSON_NULL,
	JSON_BOOLEAN,
	JSON_NUMBER,
	JSON_STRING,
	JSON_KEY,
	JSON_ARRAY,  /* its opening bracket */
	JSON_OBJECT, /* its opening brace */
	JSON_CLOSE,  /* of either */
};

struct json_token {
	enum json_kind kind;
	unsigned depth;          /* how many arrays and objects are around it */
	const char *start, *end; /* in the source */
	const char *text;        /* the same, but a string or key is decoded; it has no NUL */
	size_t size;
};

/* Returns false, having set the error, to end the walk. */
typedef bool json_visitor(void *context, const struct json_token *token);

/* Check @text, and show each token to @visit. If that is NULL, no string need stand for text. */
bool json_walk(const char *text, json_visitor *visit, void *context, struct error *error);

/* The elements of a JSON array. With @as_text, a string is decoded and null becomes NULL. */
bool json_elements(const char *text, bool as_text, struct list *elements, struct arena *arena,
                   struct error *error);

#endif
