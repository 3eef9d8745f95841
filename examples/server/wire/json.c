/*
 * json.c: JSON, through YAJL. That builds no tree and converts no number, and it tells where each
 * token ends, so a value can keep its exact text. It accepts a little more than PostgreSQL does,
 * and the rest is refused here.
 */
#include "wire/json.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "common/alloc.h"
#include "wire/compound.h"

#define SPACE " \t\n\r"

struct walk {
	yajl_handle parser;
	const char *text;
	const char *end; /* of the latest token */
	unsigned depth;
	size_t elements; /* at any depth */
	json_visitor *visit;
	void *context;
	struct error *error;
};

static bool invalid(struct error *error, const char *why)
{
	return fail(error, INVALID_TEXT, "invalid input syntax for type json: %.*s",
	            (int)strcspn(why, "\n"), why);
}

/* The code unit if the escape \uXXXX is at @at, else -1. YAJL has checked its digits. */
static long code_unit(const char *at)
{
	if (at[0] != '\\' || at[1] != 'u')
		return -1;
	return strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
}

/* YAJL would decode these escapes to bytes that are not text, or to a question mark. */
static bool check_escapes(const struct json_token *token, struct error *error)
{
	bool after_high = false;

	for (const char *at = token->start; at < token->end;) {
		long unit = code_unit(at);

		if (after_high != (unit >= 0xdc00 && unit <= 0xdfff))
			return invalid(error, "a Unicode surrogate lacks its other half");
		if (unit == 0)
			return fail(error, UNTRANSLATABLE, "\\u0000 cannot be converted to text");
		after_high = unit >= 0xd800 && unit <= 0xdbff;
		at += unit >= 0 ? 6 : *at == '\\' ? 2 : 1;
	}
	return true;
}

/* @decoded is NULL unless the token is a string or a key. */
static int on_token(struct walk *walk, enum json_kind kind, const void *decoded, size_t size)
{
	struct json_token token = {.kind = kind, .text = decoded, .size = size};

	token.start = walk->end + strspn(walk->end, SPACE ",:");
	token.end = walk->end = walk->text + yajl_get_bytes_consumed(walk->parser);
	if (!decoded) {
		token.text = token.start;
		token.size = token.end - token.start;
	}
	walk->depth -= kind == JSON_CLOSE;
	token.depth = walk->depth;
	walk->depth += kind == JSON_ARRAY || kind == JSON_OBJECT;
	walk->elements += token.depth > 0 && kind != JSON_KEY && kind != JSON_CLOSE;
	if (walk->depth > MAX_NESTING)
		return fail(walk->error, TOO_COMPLEX, "JSON is nested more than %d deep",
		            MAX_NESTING);
	if (!check_elements(walk->elements, walk->error))
		return false;
	return !walk->visit || ((!decoded || check_escapes(&token, walk->error)) &&
	                        walk->visit(walk->context, &token));
}

static int on_null(void *walk)
{
	return on_token(walk, JSON_NULL, NULL, 0);
}

static int on_boolean(void *walk, int value)
{
	(void)value;
	return on_token(walk, JSON_BOOLEAN, NULL, 0);
}

static int on_number(void *walk, const char *text, size_t size)
{
	(void)text, (void)size;
	return on_token(walk, JSON_NUMBER, NULL, 0);
}

static int on_string(void *walk, const unsigned char *text, size_t size)
{
	return on_token(walk, JSON_STRING, text, size);
}

static int on_key(void *walk, const unsigned char *text, size_t size)
{
	return on_token(walk, JSON_KEY, text, size);
}

static int on_array(void *walk)
{
	return on_token(walk, JSON_ARRAY, NULL, 0);
}

static int on_object(void *walk)
{
	return on_token(walk, JSON_OBJECT, NULL, 0);
}

static int on_close(void *walk)
{
	return on_token(walk, JSON_CLOSE, NULL, 0);
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_map_key = on_key,
	.yajl_start_array = on_array,
	.yajl_start_map = on_object,
	.yajl_end_array = on_close,
	.yajl_end_map = on_close,
};

/*
 * YAJL is given the NUL too, which ends a number and spoils anything unfinished. So it need not be
 * told that the input is over, after which it would overlook an unfinished token at the end.
 */
static bool parse(struct walk *walk, size_t size)
{
	yajl_config(walk->parser, yajl_allow_trailing_garbage, 1);
	yajl_config(walk->parser, yajl_dont_validate_strings, 1); /* all our text is UTF-8 */

	yajl_status status = yajl_parse(walk->parser, (const unsigned char *)walk->text, size + 1);

	if (status == yajl_status_client_canceled)
		return false;
	if (status == yajl_status_ok && walk->depth == 0 && walk->end > walk->text)
		return !walk->end[strspn(walk->end, SPACE)] ||
		       invalid(walk->error, "there is more after the value");
	if (status == yajl_status_ok || yajl_get_bytes_consumed(walk->parser) >= size)
		return invalid(walk->error, "it is wrong or unfinished at its end");

	unsigned char *why = allocated(yajl_get_error(walk->parser, 0, NULL, 0));

	invalid(walk->error, (const char *)why);
	yajl_free_error(walk->parser, why);
	return false;
}

bool json_walk(const char *text, json_visitor *visit, void *context, struct error *error)
{
	struct walk walk = {
		.text = text, .end = text, .visit = visit, .context = context, .error = error};
	size_t size = strlen(text);

	if (!check_compound_size(size, error))
		return false;
	if (strpbrk(text, "\f\v")) /* YAJL takes them for white space */
		return invalid(error, "it has a form feed or a vertical tab");
	walk.parser = allocated(yajl_alloc(&callbacks, NULL, &walk));

	bool ok = parse(&walk, size);

	yajl_free(walk.parser);
	return ok;
}

struct splitter {
	bool as_text;
	const char *start; /* of the latest element */
	struct list *elements;
	struct arena *arena;
	struct error *error;
};

static bool split(void *context, const struct json_token *token)
{
	struct splitter *splitter = context;
	enum json_kind kind = token->kind;
	const char *element;

	if (token->depth == 0 && kind != JSON_ARRAY && kind != JSON_CLOSE)
		return fail(splitter->error, INVALID_VALUE, "cannot extract elements from %s",
		            kind == JSON_OBJECT ? "an object" : "a scalar");
	if (token->depth != 1)
		return true;
	if (kind != JSON_CLOSE)
		splitter->start = token->start;
	if (kind == JSON_ARRAY || kind == JSON_OBJECT)
		return true;
	if (splitter->as_text && kind == JSON_NULL)
		element = NULL;
	else if (splitter->as_text && kind == JSON_STRING)
		element = arena_copy(splitter->arena, token->text, token->size);
	else
		element =
			arena_copy(splitter->arena, splitter->start, token->end - splitter->start);
	list_append(splitter->elements, element, splitter->arena);
	return true;
}

bool json_elements(const char *text, bool as_text, struct list *elements, struct arena *arena,
                   struct error *error)
{
	struct splitter splitter = {as_text, NULL, elements, arena, error};

	return json_walk(text, split, &splitter, error);
}
