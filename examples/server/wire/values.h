/*
 * values.h: a value of any type is kept as the text that PostgreSQL would print for it, or as NULL.
 * These calls convert values from and to the wire, and between types.
 */
#ifndef SERVER_VALUES_H
#define SERVER_VALUES_H

#include "base/arena.h"
#include "common/buffer.h"
#include "wire/error.h"
#include "wire/types.h"

/* Each replaces a *@value that is not NULL, allocating from @arena if it must. */
bool value_from_text(uint32_t type, const char **value, struct arena *arena, struct error *error);
bool value_cast(uint32_t from, uint32_t to, const char **value, struct arena *arena,
                struct error *error);

/* Read a parameter of @size bytes. */
bool value_from_wire(uint32_t type, bool binary, const char *data, size_t size, const char **value,
                     struct arena *arena, struct error *error);
/* Write one field of a row. */
void put_value(struct buffer *out, uint32_t type, bool binary, const char *value);

/* Fails once a statement has handled too many @bytes of values, to bound its time and memory. */
bool check_work(size_t bytes, struct error *error);

/* The value of a digit in any base up to 16, or 16 if @c is not one. */
unsigned digit_value(char c);
/* Read an integer in any SQL notation and return its end. One too large reads as UINT64_MAX. */
const char *scan_unsigned(const char *text, uint64_t *value);
/* 1 or 0 for any spelling of a boolean, else -1. */
int scan_boolean(const char *text, size_t size);

#endif
