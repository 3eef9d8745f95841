/* bits.h: arithmetic, and shared bitmaps with a bit for each slot. */
#ifndef NUDGE_BITS_H
#define NUDGE_BITS_H

#include <stddef.h>

#include "os/atomics.h"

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

/* __builtin_popcountll() is a library call unless the build assumes a recent processor. */
static inline uint32_t count_bits(uint64_t bits)
{
	bits -= bits >> 1 & UINT64_C(0x5555555555555555);
	bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
	bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
	return bits * UINT64_C(0x0101010101010101) >> 56;
}

static inline uint64_t bit_of(uint32_t index)
{
	return UINT64_C(1) << index % 64;
}

/* The shared bitmaps are all seq_cst; each use names the ordering that it is part of. */
static inline bool bitmap_test(shared64 *bitmap, uint32_t index)
{
	return LOAD(bitmap[index / 64], seq_cst) & bit_of(index);
}

static inline void bitmap_set(shared64 *bitmap, uint32_t index)
{
	FETCH_OR(bitmap[index / 64], bit_of(index), seq_cst);
}

static inline void bitmap_clear(shared64 *bitmap, uint32_t index)
{
	FETCH_AND(bitmap[index / 64], ~bit_of(index), seq_cst);
}

#endif
