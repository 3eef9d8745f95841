/*
 * bitmap.h: sets of small numbers, as arrays of 64-bit words.
 *
 * A bitmap is shared between processes. Its operations are seq_cst, and each caller names the
 * ordering that it takes part in. A bitset is the same thing in private memory.
 */
#ifndef NUDGE_BASE_BITMAP_H
#define NUDGE_BASE_BITMAP_H

#include "base/atomics.h"
#include "base/bits.h"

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

static inline void bitmap_assign(shared64 *bitmap, uint32_t index, bool value)
{
	if (value)
		bitmap_set(bitmap, index);
	else
		bitmap_clear(bitmap, index);
}

static inline bool bitset_test(const uint64_t *set, uint32_t index)
{
	return set[index / 64] & bit_of(index);
}

static inline void bitset_set(uint64_t *set, uint32_t index)
{
	set[index / 64] |= bit_of(index);
}

static inline void bitset_clear(uint64_t *set, uint32_t index)
{
	set[index / 64] &= ~bit_of(index);
}

#endif
