/* key.c: the library's one copy of xxHash, which is compiled in so that nobody has to link it. */
#include "channel/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t nu_key_hash(const void *bytes, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}
