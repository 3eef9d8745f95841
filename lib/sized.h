/* sized.h: the caller's size-prefixed structs, which may be older or newer than ours. */
#ifndef NUDGE_SIZED_H
#define NUDGE_SIZED_H

#include <errno.h>
#include <string.h>

#include "bits.h"

static inline size_t size_prefix(const void *theirs)
{
	const size_t implausible = 4096;
	size_t size = theirs ? *(const size_t *)theirs : 0;

	return size >= sizeof size && size < implausible ? size : 0;
}

/* Missing fields read as zero. Fields that we do not know must be zero. */
static inline int sized_read(void *ours, size_t size, const void *theirs)
{
	size_t given = size_prefix(theirs);

	memset(ours, 0, size);
	if (!given)
		return theirs ? -EINVAL : 0;
	for (size_t i = size; i < given; i++)
		if (((const char *)theirs)[i])
			return -EINVAL;
	memcpy(ours, theirs, min64(size, given));
	return 0;
}

/* Fills in all but the prefix, with zero for the fields that we do not know. */
static inline int sized_write(void *theirs, const void *ours, size_t size)
{
	size_t given = size_prefix(theirs);

	if (!given)
		return -EINVAL;
	memset(theirs, 0, given);
	memcpy(theirs, ours, min64(size, given));
	*(size_t *)theirs = given;
	return 0;
}

#endif
