/* key.c: the one copy of xxHash. */
#include "channel/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t nu_hash(const void *bytes, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}
