/* key.h: channel names, their hashes and their prefixes. The hashes are part of the format. */
#ifndef NUDGE_CHANNEL_KEY_H
#define NUDGE_CHANNEL_KEY_H

#include <errno.h>

#include "record.h"
#include "segment.h"

uint64_t nu_hash(const void *bytes, size_t size, uint64_t seed);

static inline bool is_separator(char c)
{
	return c == '/' || c == '.' || c == ':';
}

/* A prefix hashes apart from the channel of the same name. */
static inline struct key key_of(const char *name, uint8_t length, uint8_t flags)
{
	uint32_t hash = (uint32_t)nu_hash(name, length, 0);

	return (struct key){name, flags & NUDGE_PREFIX ? ~hash : hash, length, flags};
}

/* Checks a caller's name, with @flags 0 or NUDGE_PREFIX. */
static inline int key_parse(const char *name, uint32_t flags, struct key *key)
{
	size_t length = name ? strnlen(name, NUDGE_MAX_CHANNEL + 1) : 0;

	if (length > NUDGE_MAX_CHANNEL)
		return -ENAMETOOLONG;
	if (!length || flags & ~NUDGE_PREFIX || (flags && !is_separator(name[length - 1])))
		return -EINVAL;
	*key = key_of(name, (uint8_t)length, (uint8_t)flags);
	return 0;
}

static inline bool key_equal(const struct key *a, const struct key *b)
{
	return a->hash == b->hash && a->length == b->length &&
	       !((a->flags ^ b->flags) & NUDGE_PREFIX) && memcmp(a->name, b->name, a->length) == 0;
}

/* Steps @prefix, which starts zeroed, to the next longer prefix of @key. */
static inline bool next_prefix(const struct key *key, struct key *prefix)
{
	for (uint32_t i = prefix->length; i < key->length; i++)
		if (is_separator(key->name[i])) {
			*prefix = key_of(key->name, (uint8_t)(i + 1), NUDGE_PREFIX);
			return true;
		}
	return false;
}

/* In a log entry: the batch has to be looked at, whatever regions a reader uses. */
#define ANY_REGION 0

static inline uint8_t region_of(uint32_t hash)
{
	return hash % REGIONS;
}

#endif
