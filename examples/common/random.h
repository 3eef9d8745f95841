/* random.h: numbers that nobody can guess, from the kernel. */
#ifndef COMMON_RANDOM_H
#define COMMON_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Each makes a system call, and dies if the kernel refuses. @size is at most 256. */
void random_fill(void *bytes, size_t size);
uint64_t random_number(void);

#endif
