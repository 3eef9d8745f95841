/* values.c: converts values, accepting the spellings that PostgreSQL accepts. */
#include "wire/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "wire/arrays.h"
#include "wire/json.h"
#include "wire/jsonb.h"
#include "wire/numeric.h"
#include "wire/reader.h"
#include "wire/reply.h"

#define SPACE " \t\n\r\f\v"

bool check_work(size_t bytes, struct error *error)
{
	return bytes <= MAX_WORK ||
	       fail(error, LIMIT_EXCEEDED,
	            "the values that the statement handles exceed the limit of %d MiB",
	            MAX_WORK / MIB);
}

unsigned digit_value(char c)
{
	if (!isxdigit((unsigned char)c))
		return 16;
	return c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10;
}

const char *scan_unsigned(const char *text, uint64_t *value)
{
	int letter = text[0] == '0' ? tolower((unsigned char)text[1]) : 0;
	unsigned base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
	const char *at = base == 10 ? text : text + 2;

	for (*value = 0;; at++) {
		const char *next = *at == '_' && at > text ? at + 1 : at;
		unsigned digit = digit_value(*next);

		if (digit >= base)
			break;
		*value = *value > (UINT64_MAX - digit) / base ? UINT64_MAX : *value * base + digit;
		at = next;
	}
	return base != 10 && at == text + 2 ? text + 1 : at;
}

int scan_boolean(const char *text, size_t size)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

	if (size == 0 || (size == 1 && tolower((unsigned char)*text) == 'o'))
		return -1;
	for (size_t i = 0; i < COUNT(words); i++)
		if (strncasecmp(text, words[i], size) == 0)
			return (int)(i % 2);
	return -1;
}

static bool invalid(uint32_t type, const char *text, struct error *error)
{
	return fail(error, INVALID_TEXT, "invalid input syntax for type %s: \"%s\"",
	            type_name(type), text);
}

static bool integer_from_text(uint32_t type, const char **value, struct arena *arena,
                              struct error *error)
{
	const char *sign = *value + strspn(*value, SPACE);
	const char *digits = sign + (*sign == '-' || *sign == '+');
	uint64_t magnitude, most = (UINT64_C(1) << (8 * type_size(type) - 1)) - (*sign != '-');
	const char *end = scan_unsigned(digits, &magnitude);

	if (end == digits || end[strspn(end, SPACE)])
		return invalid(type, *value, error);
	if (magnitude > most)
		return fail(error, OUT_OF_RANGE, "value \"%s\" is out of range for type %s", *value,
		            type_name(type));
	*value = arena_format(arena, "%s%" PRIu64, *sign == '-' && magnitude ? "-" : "", magnitude);
	return true;
}

static bool boolean_from_text(const char **value, struct error *error)
{
	const char *word = *value + strspn(*value, SPACE), *end = word + strcspn(word, SPACE);
	int truth = scan_boolean(word, end - word);

	if (truth < 0 || end[strspn(end, SPACE)])
		return invalid(TYPE_BOOL, *value, error);
	*value = truth ? "t" : "f";
	return true;
}

bool value_from_text(uint32_t type, const char **value, struct arena *arena, struct error *error)
{
	if (!*value || type == TYPE_TEXT)
		return true;
	if (type_is_integer(type))
		return integer_from_text(type, value, arena, error);
	if (type == TYPE_BOOL)
		return boolean_from_text(value, error);
	if (type == TYPE_JSON)
		return json_walk(*value, NULL, NULL, error);
	if (type == TYPE_JSONB)
		return jsonb_from_text(value, arena, error);
	if (type_element(type))
		return array_cast(TYPE_UNKNOWN, type_element(type), value, arena, error);
	if (type == TYPE_NAME && strlen(*value) > MAX_SQL_NAME)
		*value = arena_copy(arena, *value, utf8_span(*value, MAX_SQL_NAME));
	return true;
}

bool value_cast(uint32_t from, uint32_t to, const char **value, struct arena *arena,
                struct error *error)
{
	if (!*value || from == to)
		return true;
	if (type_element(from) && type_element(to))
		return array_cast(type_element(from), type_element(to), value, arena, error);
	if (from == TYPE_BOOL && type_is_integer(to)) {
		*value = **value == 't' ? "1" : "0";
	} else if (from == TYPE_BOOL && to != TYPE_NAME) {
		*value = **value == 't' ? "true" : "false";
	} else if (type_is_integer(from) && to == TYPE_BOOL) {
		*value = **value == '0' ? "f" : "t";
	} else if (from == TYPE_BPCHAR) {
		size_t size = strlen(*value);

		while (size > 0 && (*value)[size - 1] == ' ')
			size--;
		*value = arena_copy(arena, *value, size);
	}
	return value_from_text(to, value, arena, error);
}

static bool from_binary(uint32_t type, const char *data, size_t size, const char **value,
                        struct arena *arena, struct error *error)
{
	struct reader reader = {data, data + size, error, false};
	size_t wanted = type_size(type);
	uint64_t bits = read_unsigned(&reader, wanted), sign = UINT64_C(1) << (8 * wanted - 1);

	if (reader.failed)
		return false;
	if (size > wanted)
		return fail(error, INVALID_BINARY,
		            "incorrect binary data format in bind parameter");
	if (type == TYPE_BOOL)
		*value = bits ? "t" : "f";
	else
		*value = arena_format(arena, "%" PRId64, (int64_t)((bits ^ sign) - sign));
	return true;
}

static bool check_jsonb_version(const char *data, size_t size, struct error *error)
{
	struct reader reader = {data, data + size, error, false};
	unsigned version = read_unsigned(&reader, 1);

	return !reader.failed &&
	       (version == JSONB_VERSION ||
	        fail(error, INTERNAL_ERROR, "unsupported jsonb version number %u", version));
}

bool value_from_wire(uint32_t type, bool binary, const char *data, size_t size, const char **value,
                     struct arena *arena, struct error *error)
{
	/* Analysis has made sure that the statement does not use such a parameter. */
	if (!type_has_input(type))
		return true;
	if (binary && type_element(type))
		return array_from_binary(type_element(type), data, size, value, arena, error);
	if (binary && type == TYPE_JSONB)
		return check_jsonb_version(data, size, error) &&
		       value_from_wire(type, false, data + 1, size - 1, value, arena, error);
	if (binary && !type_is_text(type) && type != TYPE_JSON)
		return from_binary(type, data, size, value, arena, error);
	if (!check_text(data, size, error))
		return false;
	if (binary && type == TYPE_NAME && size > MAX_SQL_NAME)
		return fail(error, NAME_TOO_LONG, "identifier too long");
	*value = arena_copy(arena, data, size);
	return value_from_text(type, value, arena, error);
}

static uint64_t bits_of(uint32_t type, const char *value)
{
	if (type == TYPE_FLOAT8) {
		union {
			double real;
			uint64_t bits;
		} number = {strtod(value, NULL)};

		return number.bits;
	}
	return type == TYPE_BOOL ? *value == 't' : (uint64_t)strtoll(value, NULL, 10);
}

void put_value(struct buffer *out, uint32_t type, bool binary, const char *value)
{
	if (!value) {
		put_integer(out, UINT32_MAX, 4);
	} else if (!binary || type_is_text(type) || type == TYPE_VOID || type == TYPE_JSON) {
		size_t size = strlen(value);

		put_integer(out, size, 4);
		buffer_append(out, value, size);
	} else if (type == TYPE_JSONB) {
		put_integer(out, 1 + strlen(value), 4);
		put_integer(out, JSONB_VERSION, 1);
		buffer_append(out, value, strlen(value));
	} else if (type_element(type)) {
		put_array(out, type_element(type), value);
	} else if (type == TYPE_NUMERIC) {
		put_numeric(out, value);
	} else {
		put_integer(out, type_size(type), 4);
		put_integer(out, bits_of(type, value), type_size(type));
	}
}
