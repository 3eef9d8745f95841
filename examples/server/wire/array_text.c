/* array_text.c: reads and writes arrays by the rules of PostgreSQL 18. */
#include "wire/array_text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/buffer.h"
#include "wire/compound.h"

#define SPACE " \t\n\r\f\v"

struct scanner {
	const char *text, *at;
	char *to; /* where the next element goes, without its quotes and escapes */
	struct array *array;
	struct arena *arena;
	struct error *error;
};

bool check_dimensions(uint32_t count, struct error *error)
{
	return count <= MAX_DIMENSIONS ||
	       fail(error, LIMIT_EXCEEDED,
	            "number of array dimensions exceeds the maximum allowed (%d)", MAX_DIMENSIONS);
}

/* == Reading == */

static bool malformed(struct scanner *scanner, const char *why)
{
	return fail(scanner->error, INVALID_TEXT, "malformed array literal: \"%.200s\": %s",
	            scanner->text, why);
}

/* The next character that is not white space. */
static char next(struct scanner *scanner)
{
	while (isspace((unsigned char)*scanner->at))
		scanner->at++;
	return *scanner->at;
}

static bool skips(struct scanner *scanner, char c)
{
	if (next(scanner) != c)
		return false;
	scanner->at++;
	return true;
}

static bool scan_bound(struct scanner *scanner, int64_t *bound)
{
	char *end;

	*bound = strtoll(scanner->at, &end, 10);
	if (end == scanner->at || isspace((unsigned char)*scanner->at))
		return malformed(scanner, "a bound is missing");
	scanner->at = end;
	return *bound == (int32_t)*bound ||
	       fail(scanner->error, LIMIT_EXCEEDED, "array bound is out of integer range");
}

/* What follows "[" in "[3]" or "[0:2]". */
static bool scan_dimension(struct scanner *scanner)
{
	struct array *array = scanner->array;
	int64_t lower = 1, upper;

	if (!check_dimensions(array->dimensions + 1, scanner->error) ||
	    !scan_bound(scanner, &upper))
		return false;
	if (*scanner->at == ':') {
		scanner->at++;
		lower = upper;
		if (!scan_bound(scanner, &upper))
			return false;
	}
	if (*scanner->at++ != ']')
		return malformed(scanner, "\"]\" is missing after a bound");
	if (upper < lower)
		return fail(scanner->error, BAD_SUBSCRIPT,
		            "upper bound cannot be less than lower bound");
	if (upper == INT32_MAX || upper - lower >= INT32_MAX)
		return fail(scanner->error, LIMIT_EXCEEDED, "array upper bound is too large");
	array->lower_bounds[array->dimensions] = (int32_t)lower;
	array->lengths[array->dimensions++] = (int32_t)(upper - lower + 1);
	return true;
}

static bool scan_element(struct scanner *scanner)
{
	bool quoted = skips(scanner, '"'), literal = quoted;
	const char *stops = quoted ? "\"" : "\"{},";
	char *element = scanner->to, *end = element;

	while (!strchr(stops, *scanner->at)) {
		bool escaped = *scanner->at == '\\' && scanner->at[1];
		char c = scanner->at[escaped];

		scanner->at += 1 + escaped;
		literal |= escaped;
		*scanner->to++ = c;
		if (quoted || escaped || !isspace((unsigned char)c))
			end = scanner->to;
	}
	if (quoted ? !skips(scanner, '"') : end == element)
		return malformed(scanner, "an element is missing or unfinished");
	*end = '\0';
	scanner->to = end + 1;
	list_append(&scanner->array->elements,
	            literal || strcasecmp(element, "null") != 0 ? element : NULL, scanner->arena);
	return check_elements(scanner->array->elements.count, scanner->error);
}

static bool uneven(struct scanner *scanner)
{
	return malformed(scanner, "its dimensions do not match");
}

/*
 * What follows the "{" of dimension @level, from 0. Unless bounds have done so, the first element
 * fixes the number of dimensions, and the first "}" of each level its length.
 */
static bool scan_level(struct scanner *scanner, unsigned level, bool bounded)
{
	struct array *array = scanner->array;
	int32_t count = 0;

	if (!check_dimensions(level + 1, scanner->error))
		return false;
	if (level == array->dimensions) {
		if (bounded || array->elements.count > 0)
			return uneven(scanner);
		array->lower_bounds[level] = 1;
		array->lengths[array->dimensions++] = -1;
	}
	for (; !skips(scanner, '}'); count++) {
		if (count > 0 && !skips(scanner, ','))
			return malformed(scanner, "\",\" or \"}\" is missing");
		if (skips(scanner, '{')) {
			if (!scan_level(scanner, level + 1, bounded))
				return false;
		} else if (level + 1 != array->dimensions) {
			return uneven(scanner);
		} else if (!scan_element(scanner)) {
			return false;
		}
	}
	if (array->lengths[level] < 0)
		array->lengths[level] = count;
	return array->lengths[level] == count || uneven(scanner);
}

bool array_parse(const char *text, struct array *array, struct arena *arena, struct error *error)
{
	struct scanner scanner = {text, text, NULL, array, arena, error};
	size_t size = strlen(text);

	*array = (struct array){0};
	if (!check_compound_size(size, error))
		return false;
	/* Each element's NUL has the room of the "{" or "," before it. */
	scanner.to = arena_allocate(arena, size + 1);
	while (skips(&scanner, '['))
		if (!scan_dimension(&scanner))
			return false;
	if (array->dimensions > 0 && !skips(&scanner, '='))
		return malformed(&scanner, "\"=\" is missing after the bounds");
	if (!skips(&scanner, '{'))
		return malformed(&scanner, "it must start with \"{\"");
	if (!scan_level(&scanner, 0, array->dimensions > 0))
		return false;
	if (array->elements.count == 0)
		array->dimensions = 0;
	return !next(&scanner) || malformed(&scanner, "there is more after the last \"}\"");
}

/* == Writing == */

static void print_bounds(struct buffer *out, const struct array *array)
{
	bool usual = true;

	for (unsigned i = 0; i < array->dimensions; i++)
		usual = usual && array->lower_bounds[i] == 1;
	if (usual)
		return;
	for (unsigned i = 0; i < array->dimensions; i++) {
		char text[sizeof "[-2147483648:-2147483648]"];

		buffer_append(out, text,
		              snprintf(text, sizeof text, "[%d:%d]", array->lower_bounds[i],
		                       array->lower_bounds[i] + array->lengths[i] - 1));
	}
	buffer_append(out, "=", 1);
}

static void print_element(struct buffer *out, const char *element)
{
	if (!element) {
		buffer_append(out, "NULL", 4);
		return;
	}

	size_t quotes =
		!*element || strpbrk(element, "\"\\{}," SPACE) || strcasecmp(element, "null") == 0;

	buffer_append(out, "\"", quotes);
	for (; *element; element++) {
		if (*element == '"' || *element == '\\')
			buffer_append(out, "\\", 1);
		buffer_append(out, element, 1);
	}
	buffer_append(out, "\"", quotes);
}

/* *@printed counts the elements. It stops early once the text is too long. */
static void print_level(struct buffer *out, const struct array *array, unsigned level,
                        size_t *printed)
{
	int32_t length = array->dimensions > 0 ? array->lengths[level] : 0;

	buffer_append(out, "{", 1);
	for (int32_t i = 0; i < length && out->size <= MAX_COMPOUND; i++) {
		if (i > 0)
			buffer_append(out, ",", 1);
		if (level + 1 < array->dimensions)
			print_level(out, array, level + 1, printed);
		else
			print_element(out, array->elements.items[(*printed)++]);
	}
	buffer_append(out, "}", 1);
}

const char *array_print(const struct array *array, struct arena *arena, struct error *error)
{
	struct buffer out = {0};
	size_t printed = 0;

	print_bounds(&out, array);
	print_level(&out, array, 0, &printed);

	const char *text =
		check_compound_size(out.size, error) ? arena_copy(arena, out.data, out.size) : NULL;

	buffer_free(&out);
	return text;
}
