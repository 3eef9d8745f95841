/*
 * jsonb.c: builds a tree and prints it in the normal form. That has numbers without exponents,
 * strings with the fewest escapes, and an object's keys by length and then by their bytes. Of equal
 * keys, the last one stays.
 */
#include "wire/jsonb.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "common/buffer.h"
#include "common/escape.h"
#include "wire/compound.h"
#include "wire/json.h"
#include "wire/numeric.h"

struct node {
	enum json_kind kind;
	uint32_t count;  /* of its children */
	const char *key; /* in an object */
	union {
		const char *text;
		struct node *last; /* child */
	};
	struct node *previous; /* sibling */
};

struct builder {
	struct node top;                    /* its only child is the whole value */
	struct node *open[MAX_NESTING + 2]; /* the parent for each depth */
	const char *key;                    /* of the next node */
	size_t digits;                      /* of all the numbers, which an exponent multiplies */
	struct arena arena;
	struct error *error;
};

static bool normalise_number(struct builder *builder, struct node *node)
{
	bool negative = *node->text == '-';

	node->text = numeric_from_literal(node->text + negative, negative, &builder->arena);
	if (!node->text)
		return fail(builder->error, LIMIT_EXCEEDED,
		            "a number in jsonb exceeds the limit of 1,000 digits");
	builder->digits += strlen(node->text);
	return check_compound_size(builder->digits, builder->error);
}

static bool build(void *context, const struct json_token *token)
{
	struct builder *builder = context;

	if (token->kind == JSON_KEY)
		builder->key = arena_copy(&builder->arena, token->text, token->size);
	if (token->kind == JSON_KEY || token->kind == JSON_CLOSE)
		return true;

	struct node *parent = builder->open[token->depth];
	struct node *node = arena_allocate(&builder->arena, sizeof *node);

	*node = (struct node){.kind = token->kind, .key = builder->key, .previous = parent->last};
	builder->key = NULL;
	parent->last = node;
	parent->count++;
	if (token->kind == JSON_ARRAY || token->kind == JSON_OBJECT)
		builder->open[token->depth + 1] = node;
	else
		node->text = arena_copy(&builder->arena, token->text, token->size);
	return token->kind != JSON_NUMBER || normalise_number(builder, node);
}

static void print_string(struct buffer *out, const char *text)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";

	buffer_append(out, "\"", 1);
	for (; *text; text++) {
		const char *found = strchr(special, *text);
		char escape[] = "\\u00XX";

		if (found) {
			escape[1] = letters[found - special];
			buffer_append(out, escape, 2);
		} else if ((unsigned char)*text < ' ') {
			buffer_append(out, escape, escape_hex(escape + 4, text, 1) - escape);
		} else {
			buffer_append(out, text, 1);
		}
	}
	buffer_append(out, "\"", 1);
}

/* A node as it is sorted. Its position keeps equal keys in order, which qsort() does not. */
struct child {
	const struct node *node;
	uint32_t key_size, position;
};

static int compare_keys(const struct child *a, const struct child *b)
{
	if (a->key_size != b->key_size)
		return a->key_size < b->key_size ? -1 : 1;
	return memcmp(a->node->key, b->node->key, a->key_size);
}

static int compare_children(const void *left, const void *right)
{
	const struct child *a = left, *b = right;
	int order = compare_keys(a, b);

	return order ? order : (a->position > b->position) - (a->position < b->position);
}

static void print(struct buffer *out, const struct node *node);

static void print_children(struct buffer *out, const struct node *parent)
{
	/* The extra one keeps an empty parent from asking for 0 bytes, which may give NULL. */
	struct child *children = allocate((parent->count + 1) * sizeof *children);
	bool object = parent->kind == JSON_OBJECT;
	uint32_t position = parent->count;
	size_t start = out->size;

	for (const struct node *node = parent->last; position-- > 0; node = node->previous)
		children[position] = (struct child){node, object ? strlen(node->key) : 0, position};
	if (object)
		qsort(children, parent->count, sizeof *children, compare_children);
	for (uint32_t i = 0; i < parent->count; i++) {
		if (object && i + 1 < parent->count &&
		    compare_keys(&children[i], &children[i + 1]) == 0)
			continue;
		if (out->size > start)
			buffer_append(out, ", ", 2);
		if (object) {
			print_string(out, children[i].node->key);
			buffer_append(out, ": ", 2);
		}
		print(out, children[i].node);
	}
	free(children);
}

static void print(struct buffer *out, const struct node *node)
{
	if (node->kind == JSON_ARRAY || node->kind == JSON_OBJECT) {
		const char *brackets = node->kind == JSON_ARRAY ? "[]" : "{}";

		buffer_append(out, &brackets[0], 1);
		print_children(out, node);
		buffer_append(out, &brackets[1], 1);
	} else if (node->kind == JSON_STRING) {
		print_string(out, node->text);
	} else {
		buffer_append(out, node->text, strlen(node->text));
	}
}

bool jsonb_from_text(const char **value, struct arena *arena, struct error *error)
{
	struct builder builder = {.open = {&builder.top}, .error = error};
	struct buffer out = {0};
	bool ok = json_walk(*value, build, &builder, error);

	if (ok)
		print_children(&out, &builder.top);
	ok = ok && check_compound_size(out.size, error);
	if (ok)
		*value = arena_copy(arena, out.data, out.size);
	buffer_free(&out);
	arena_free(&builder.arena);
	return ok;
}
