/* types.h: the few SQL types that notifying needs. */
#ifndef SERVER_TYPES_H
#define SERVER_TYPES_H

#include <stdbool.h>
#include <stdint.h>

/* PostgreSQL's OIDs. A client may declare a parameter with any other. */
enum {
	TYPE_BOOL = 16,
	TYPE_NAME = 19,
	TYPE_INT8 = 20,
	TYPE_INT2 = 21,
	TYPE_INT4 = 23,
	TYPE_TEXT = 25,
	TYPE_OID = 26,
	TYPE_JSON = 114,
	TYPE_FLOAT8 = 701,
	TYPE_UNKNOWN = 705, /* a string or a parameter, until its use gives it a type */
	TYPE_BPCHAR = 1042,
	TYPE_VARCHAR = 1043,
	TYPE_NUMERIC = 1700,
	TYPE_VOID = 2278,
	TYPE_ANY_ARRAY = 2277, /* as the argument of a function */
	TYPE_JSONB = 3802,
	FIRST_UNSTABLE_OID = 10000,
};

/* The type that a cast calls @name, or 0. */
uint32_t type_named(const char *name);
const char *type_name(uint32_t type);
/* Bytes in its binary form, or -1 if that varies. */
int type_size(uint32_t type);
/* The type of an array of @element; 0 if we have none. */
uint32_t type_array(uint32_t element);
/* The type of the elements of @array; 0 if that is no array of ours. */
uint32_t type_element(uint32_t array);
bool type_is_json(uint32_t type);
bool type_is_text(uint32_t type);
bool type_is_integer(uint32_t type);
/* Whether a client's value can be read as this type. */
bool type_has_input(uint32_t type);

#endif
