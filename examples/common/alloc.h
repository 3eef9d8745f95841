/*
 * alloc.h: allocations that cannot fail. The programs limit what their users and peers can make
 * them allocate, so running out of memory simply ends the process.
 */
#ifndef COMMON_ALLOC_H
#define COMMON_ALLOC_H

#include <stddef.h>

/* A program may set this to what its user can do about a lack of memory. */
extern const char *out_of_memory_advice;

_Noreturn void die_out_of_memory(void);

/* Return the result of some other call that allocates, or die if that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);
/* The memory is zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t size);
/* The copy of NULL is NULL. */
char *duplicate(const char *text);

#endif
