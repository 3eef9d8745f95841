/* types.c: the names and sizes of the types. */
#include "wire/types.h"

#include <string.h>

#include "base/limits.h"

/* A type's own name comes before its other spellings. */
static const struct type {
	const char *name;
	uint32_t oid;
	int size;
} types[] = {
	{"text", TYPE_TEXT, -1},
	{"void", TYPE_VOID, 4},
	{"int4", TYPE_INT4, 4},
	{"int8", TYPE_INT8, 8},
	{"int2", TYPE_INT2, 2},
	{"bool", TYPE_BOOL, 1},
	{"varchar", TYPE_VARCHAR, -1},
	{"bpchar", TYPE_BPCHAR, -1},
	{"name", TYPE_NAME, MAX_SQL_NAME + 1},
	{"json", TYPE_JSON, -1},
	{"jsonb", TYPE_JSONB, -1},
	{"oid", TYPE_OID, 4},
	{"float8", TYPE_FLOAT8, 8},
	{"numeric", TYPE_NUMERIC, -1},
	{"unknown", TYPE_UNKNOWN, -2},
	{"int", TYPE_INT4, 4},
	{"integer", TYPE_INT4, 4},
	{"bigint", TYPE_INT8, 8},
	{"smallint", TYPE_INT2, 2},
	{"boolean", TYPE_BOOL, 1},
};

static const struct array_type {
	const char *name;
	uint32_t oid, element;
} arrays[] = {
	{"text[]", 1009, TYPE_TEXT},     {"int4[]", 1007, TYPE_INT4},
	{"int8[]", 1016, TYPE_INT8},     {"int2[]", 1005, TYPE_INT2},
	{"bool[]", 1000, TYPE_BOOL},     {"varchar[]", 1015, TYPE_VARCHAR},
	{"bpchar[]", 1014, TYPE_BPCHAR}, {"name[]", 1003, TYPE_NAME},
	{"json[]", 199, TYPE_JSON},      {"jsonb[]", 3807, TYPE_JSONB},
};

static const struct type *find(uint32_t oid)
{
	static const struct type other = {"another type", 0, -1};

	for (size_t i = 0; i < COUNT(types); i++)
		if (types[i].oid == oid)
			return &types[i];
	return &other;
}

uint32_t type_named(const char *name)
{
	for (size_t i = 0; i < COUNT(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return types[i].oid;
	return 0;
}

const char *type_name(uint32_t type)
{
	for (size_t i = 0; i < COUNT(arrays); i++)
		if (arrays[i].oid == type)
			return arrays[i].name;
	return find(type)->name;
}

int type_size(uint32_t type)
{
	return find(type)->size;
}

uint32_t type_array(uint32_t element)
{
	for (size_t i = 0; i < COUNT(arrays); i++)
		if (arrays[i].element == element)
			return arrays[i].oid;
	return 0;
}

uint32_t type_element(uint32_t array)
{
	for (size_t i = 0; i < COUNT(arrays); i++)
		if (arrays[i].oid == array)
			return arrays[i].element;
	return 0;
}

bool type_is_json(uint32_t type)
{
	return type == TYPE_JSON || type == TYPE_JSONB;
}

bool type_is_text(uint32_t type)
{
	return type == TYPE_TEXT || type == TYPE_VARCHAR || type == TYPE_BPCHAR ||
	       type == TYPE_NAME;
}

bool type_is_integer(uint32_t type)
{
	return type == TYPE_INT2 || type == TYPE_INT4 || type == TYPE_INT8;
}

bool type_has_input(uint32_t type)
{
	return type_is_text(type) || type_is_integer(type) || type == TYPE_BOOL ||
	       type_is_json(type) || type_element(type);
}
