/* bits.h: arithmetic on sizes and on sets of bits. */
#ifndef NUDGE_BASE_BITS_H
#define NUDGE_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Runs the body with @index set to @base plus the number of each set bit, lowest first. */
#define FOR_EACH_BIT(index, base, bits)                                                            \
	for (uint64_t rest_ = (bits);                                                              \
	     rest_ && ((index) = (base) + (uint32_t)__builtin_ctzll(rest_), true);                 \
	     rest_ &= rest_ - 1)

static inline uint64_t min64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t n, uint64_t unit)
{
	return (n + unit - 1) / unit;
}

static inline uint64_t round_up(uint64_t n, uint64_t unit)
{
	return divide_up(n, unit) * unit;
}

/* __builtin_popcountll() would be a library call, unless the build assumes a recent processor. */
static inline uint32_t count_bits(uint64_t bits)
{
	bits -= bits >> 1 & UINT64_C(0x5555555555555555);
	bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
	bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
	return bits * UINT64_C(0x0101010101010101) >> 56;
}

/* The bit that stands for @index in its word of a bitmap, which is word @index / 64. */
static inline uint64_t bit_of(uint32_t index)
{
	return UINT64_C(1) << index % 64;
}

#endif
