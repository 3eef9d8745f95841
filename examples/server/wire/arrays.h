/* arrays.h: what values.h does, for the values that are arrays. None of these takes a NULL. */
#ifndef SERVER_ARRAYS_H
#define SERVER_ARRAYS_H

#include "base/arena.h"
#include "common/buffer.h"
#include "wire/error.h"
#include "wire/types.h"

/* @from and @to are the types of the elements. From TYPE_UNKNOWN, this reads a client's text. */
bool array_cast(uint32_t from, uint32_t to, const char **value, struct arena *arena,
                struct error *error);

bool array_from_binary(uint32_t element_type, const char *data, size_t size, const char **value,
                       struct arena *arena, struct error *error);
/* Write a binary field. */
void put_array(struct buffer *out, uint32_t element_type, const char *value);

#endif
