/* random.h: numbers that nobody can guess, from the kernel. */
#ifndef COMMON_RANDOM_H
#define COMMON_RANDOM_H

#include <stdint.h>

/* Makes a system call, and dies if the kernel has none to give. */
uint64_t random_number(void);

#endif
