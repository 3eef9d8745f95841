/*
 * sized.h: the public structs that begin with their own size.
 *
 * The host may have been compiled against an older or a newer header than ours, so its struct
 * may be shorter or longer. Fields are only ever appended, and zero always means the default.
 */
#ifndef NUDGE_BASE_SIZED_H
#define NUDGE_BASE_SIZED_H

#include <errno.h>
#include <string.h>

#include "base/bits.h"

/* The size that the host's struct claims; or 0 if @theirs is NULL, or the size is garbage. */
static inline size_t sized_length(const void *theirs)
{
	const size_t implausible = 4096;
	size_t size = theirs ? *(const size_t *)theirs : 0;

	return size >= sizeof size && size < implausible ? size : 0;
}

/*
 * Copies @theirs to @ours, which has @size bytes. What @theirs lacks, or all if it is NULL, gets
 * zero. Gives -EINVAL if the host has set a field that we do not know.
 */
static inline int sized_read(void *ours, size_t size, const void *theirs)
{
	size_t given = sized_length(theirs);

	memset(ours, 0, size);
	if (!given)
		return theirs ? -EINVAL : 0;
	for (size_t i = size; i < given; i++)
		if (((const char *)theirs)[i])
			return -EINVAL;
	memcpy(ours, theirs, min64(size, given));
	return 0;
}

/* Fills in the host's struct, keeping its size. The fields that we do not know get zero. */
static inline int sized_write(void *theirs, const void *ours, size_t size)
{
	size_t given = sized_length(theirs);

	if (!given)
		return -EINVAL;
	memset(theirs, 0, given);
	memcpy(theirs, ours, min64(size, given));
	*(size_t *)theirs = given;
	return 0;
}

#endif
