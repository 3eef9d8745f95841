/* memory.h: memory that a test's processes share. */
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include <stddef.h>

/* Zeroed, shared with every child that is forked later, and never freed. */
void *shared_memory(size_t size);

#endif
