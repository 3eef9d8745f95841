/* alloc.c: the C library's allocator, with the check for NULL in one place. */
#include "common/alloc.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"

const char *out_of_memory_advice;

void die_out_of_memory(void)
{
	if (out_of_memory_advice)
		die(EXIT_FAILURE, "out of memory; %s", out_of_memory_advice);
	die(EXIT_FAILURE, "out of memory");
}

void *allocated(void *memory)
{
	if (!memory)
		die_out_of_memory();
	return memory;
}

void *allocate(size_t size)
{
	return allocated(calloc(1, size));
}

char *duplicate(const char *text)
{
	return text ? allocated(strdup(text)) : NULL;
}
