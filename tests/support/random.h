/* random.h: numbers that a seed fixes, so that a failure can be run again. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* A number below @bound and below 2^31. @state starts as the seed. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
	*state = *state * UINT64_C(6364136223846793005) + 1; /* Knuth's multiplier for MMIX */
	return (*state >> 33) % bound;
}

static inline bool one_in(uint64_t *state, uint32_t odds)
{
	return random_below(state, odds) == 0;
}

#endif
