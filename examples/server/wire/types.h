/*
 * types.h: the few SQL types that notifying needs. A value of any of them is kept as the text
 * that PostgreSQL would print for it, or as NULL.
 */
#ifndef SERVER_TYPES_H
#define SERVER_TYPES_H

#include "wire/protocol.h"

/* PostgreSQL's OIDs. A client may declare a parameter with any other. */
enum {
	TYPE_BOOL = 16,
	TYPE_NAME = 19,
	TYPE_INT8 = 20,
	TYPE_INT2 = 21,
	TYPE_INT4 = 23,
	TYPE_TEXT = 25,
	TYPE_OID = 26,
	TYPE_FLOAT8 = 701,
	TYPE_UNKNOWN = 705, /* a string or a parameter, until its use gives it a type */
	TYPE_BPCHAR = 1042,
	TYPE_VARCHAR = 1043,
	TYPE_NUMERIC = 1700,
	TYPE_VOID = 2278,
};

/* The type that a cast calls @name, or 0. */
uint32_t type_named(const char *name);
const char *type_name(uint32_t type);
/* Bytes in its binary form, or -1 if that varies. */
int type_size(uint32_t type);
bool type_is_text(uint32_t type);
/* Whether a client's value can be read as one. */
bool type_has_input(uint32_t type);

/* Each replaces a *@value that is not NULL, allocating from @arena if it must. */
bool value_from_text(uint32_t type, const char **value, struct arena *arena, struct error *error);
bool value_cast(uint32_t from, uint32_t to, const char **value, struct arena *arena,
                struct error *error);

/* Read a parameter of @size bytes. */
bool value_from_wire(uint32_t type, bool binary, const char *data, size_t size, const char **value,
                     struct arena *arena, struct error *error);
/* Write one field of a row. */
void put_value(struct buffer *out, uint32_t type, bool binary, const char *value);

/* Read an integer in any SQL notation and return its end. One too large reads as UINT64_MAX. */
const char *scan_unsigned(const char *text, uint64_t *value);
/* 1 or 0 for any spelling of a boolean, else -1. */
int scan_boolean(const char *text, size_t size);

#endif
