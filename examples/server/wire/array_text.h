/* array_text.h: the text of an array, such as {a,"b c",NULL}, whatever its elements' type. */
#ifndef SERVER_ARRAY_TEXT_H
#define SERVER_ARRAY_TEXT_H

#include <stdint.h>

#include "base/limits.h"
#include "base/list.h"
#include "wire/error.h"

/* An empty array has no dimensions. */
struct array {
	unsigned dimensions;
	int32_t lengths[MAX_DIMENSIONS], lower_bounds[MAX_DIMENSIONS];
	struct list elements; /* the last dimension varies fastest */
};

bool array_parse(const char *text, struct array *array, struct arena *arena, struct error *error);
/* Returns NULL if the text would be too long. */
const char *array_print(const struct array *array, struct arena *arena, struct error *error);

/* Fails if an array cannot have so many. */
bool check_dimensions(uint32_t count, struct error *error);

#endif
