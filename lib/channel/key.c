/* key.c: the library's one copy of xxHash, which is compiled in so that nobody has to link it. */
#include "channel/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* With no seed to mix in, a short name takes half the instructions. */
uint32_t nu_key_hash_name(const char *name, size_t length)
{
	return (uint32_t)XXH3_64bits(name, length);
}

uint64_t nu_key_hash(const void *bytes, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}
