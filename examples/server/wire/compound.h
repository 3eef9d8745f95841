/* compound.h: the limits that arrays and JSON values share. Each check fails past its limit. */
#ifndef SERVER_COMPOUND_H
#define SERVER_COMPOUND_H

#include <stdint.h>

#include "base/limits.h"
#include "wire/error.h"

static inline bool check_elements(uint64_t count, struct error *error)
{
	return count <= MAX_ELEMENTS ||
	       fail(error, LIMIT_EXCEEDED,
	            "an array or JSON value exceeds the limit of %d elements", MAX_ELEMENTS);
}

static inline bool check_compound_size(size_t bytes, struct error *error)
{
	return bytes <= MAX_COMPOUND ||
	       fail(error, LIMIT_EXCEEDED, "an array or JSON value exceeds the limit of %d MiB",
	            MAX_COMPOUND / MIB);
}

#endif
