/*
 * key.h: a channel's name or a prefix, with its hash. The hash is part of the format, since every
 * process must find a name in the same rows of the filter.
 */
#ifndef NUDGE_CHANNEL_KEY_H
#define NUDGE_CHANNEL_KEY_H

#include <errno.h>
#include <string.h>

#include "base/bits.h"
#include "bus/id.h"

struct key {
	const char *name; /* need not end in a NUL */
	uint32_t hash;
	uint8_t length;
	uint8_t flags; /* as in struct message; with NUDGE_PREFIX the name is a prefix */
};

uint32_t nu_key_hash_name(const char *name, size_t length);
uint64_t nu_key_hash(const void *bytes, size_t size, uint64_t seed);

/* Whether a prefix can end in @c. */
static inline bool key_is_separator(char c)
{
	return c == '/' || c == '.' || c == ':';
}

/* A prefix hashes apart from the channel of the same name. */
static inline struct key key_make(const char *name, uint8_t length, uint8_t flags)
{
	uint32_t hash = nu_key_hash_name(name, length);

	return (struct key){name, flags & NUDGE_PREFIX ? ~hash : hash, length, flags};
}

/* Checks a host's @name, with @flags 0 or NUDGE_PREFIX, and makes its @key. */
static inline int key_parse(const char *name, uint32_t flags, struct key *key)
{
	size_t length = name ? strnlen(name, NUDGE_MAX_CHANNEL + 1) : 0;

	if (length > NUDGE_MAX_CHANNEL)
		return -ENAMETOOLONG;
	if (!length || flags & ~NUDGE_PREFIX || (flags && !key_is_separator(name[length - 1])))
		return -EINVAL;
	*key = key_make(name, (uint8_t)length, (uint8_t)flags);
	return 0;
}

/* The same for a subscription, which may also be to the empty prefix, of every channel. */
static inline int key_parse_subscription(const char *name, uint32_t flags, struct key *key)
{
	if (!name || *name || flags != NUDGE_PREFIX)
		return key_parse(name, flags, key);
	*key = key_make(name, 0, NUDGE_PREFIX);
	return 0;
}

#define TOLD_LENGTH (1 + sizeof(nudge_id))

/*
 * The key of what is told to member @id, whose hash is its slot. Its @name is a NUL and then the
 * id, so no host can spell it, and it reads as "".
 */
static inline struct key key_of_member(nudge_id id, char name[TOLD_LENGTH])
{
	name[0] = '\0';
	memcpy(name + 1, &id, sizeof id);
	return (struct key){name, id_index(id), TOLD_LENGTH, NUDGE_TOLD};
}

/* For such a key the filter does more than look up its hash, so no memo may keep the answer. */
static inline bool key_is_prefix_or_told(uint8_t flags)
{
	return flags & (NUDGE_PREFIX | NUDGE_TOLD);
}

/* The key of a gap on @key's channel or prefix. */
static inline struct key key_as_gap(struct key key)
{
	key.flags |= NUDGE_GAP;
	return key;
}

/* Whether both name the same channel or the same prefix. One may be a gap's and the other not. */
static inline bool key_equal(const struct key *a, const struct key *b)
{
	return a->hash == b->hash && a->length == b->length &&
	       !((a->flags ^ b->flags) & NUDGE_PREFIX) && memcmp(a->name, b->name, a->length) == 0;
}

/* Steps @prefix, which starts zeroed, to the next longer prefix of @key. False if there is none. */
static inline bool key_next_prefix(const struct key *key, struct key *prefix)
{
	for (uint32_t i = prefix->length; i < key->length; i++)
		if (key_is_separator(key->name[i])) {
			*prefix = key_make(key->name, (uint8_t)(i + 1), NUDGE_PREFIX);
			return true;
		}
	return false;
}

#endif
