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
	return find(type)->name;
}

int type_size(uint32_t type)
{
	return find(type)->size;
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
	return type_is_text(type) || type_is_integer(type) || type == TYPE_BOOL;
}
