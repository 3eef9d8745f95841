/*
 * stamp.h: a channel as a message spells it, from its `flags` to the end of its name's padding.
 *
 * Most streams stay on one channel. So both ends keep the last one's stamp, and copy or compare it
 * a word at a time instead of measuring and hashing the name again.
 */
#ifndef NUDGE_CHANNEL_STAMP_H
#define NUDGE_CHANNEL_STAMP_H

#include "bus/record.h"
#include "channel/key.h"

#define STAMP_OFFSET offsetof(struct message, flags)

struct stamp {
	uint32_t size; /* of the spelling, a multiple of 8; 0 if there is no channel */
	uint32_t hash;
	union {
		char spelling[(2 + NUDGE_MAX_CHANNEL + 8) / 8 * 8];
		struct {
			uint8_t flags, length;
			char name[NUDGE_MAX_CHANNEL + 1];
		};
	};
};

/* == Spellings == */

/* The size of the spelling of a name that has @length bytes. */
static inline size_t stamp_size(size_t length)
{
	return record_payload_offset(length) - STAMP_OFFSET;
}

/* Writes the @spelling of @key, and returns where its name lies in that. */
static inline char *stamp_spell(char *spelling, const struct key *key)
{
	memset(spelling + stamp_size(key->length) - 8, 0, 8); /* the name's NUL and padding */
	spelling[0] = (char)key->flags;
	spelling[1] = (char)key->length;
	return memcpy(spelling + 2, key->name, key->length);
}

/*
 * Whether @message has this @spelling, of @size. The caller knows that the message is long enough
 * for its own name. The first word has the length, so no more than that is read.
 */
static inline bool stamp_spells(const char *spelling, size_t size, const struct message *message)
{
	const char *theirs = (const char *)message + STAMP_OFFSET;

	for (size_t at = 0; at < size; at += 8)
		if (memcmp(theirs + at, spelling + at, 8) != 0)
			return false;
	return size; /* an empty spelling matches nothing */
}

/* == Stamps == */

static inline bool stamp_exists(const struct stamp *stamp)
{
	return stamp->size;
}

static inline void stamp_clear(struct stamp *stamp)
{
	stamp->size = stamp->flags = 0;
}

static inline void stamp_set(struct stamp *stamp, const struct key *key)
{
	stamp->size = stamp_size(key->length);
	stamp->hash = key->hash;
	stamp_spell(stamp->spelling, key);
}

static inline struct key stamp_key(const struct stamp *stamp)
{
	return (struct key){stamp->name, stamp->hash, stamp->length, stamp->flags};
}

static inline bool stamp_is_of(const struct stamp *stamp, const struct key *key)
{
	struct key own = stamp_key(stamp);

	return stamp_exists(stamp) && key->flags == own.flags && key_equal(key, &own);
}

static inline bool stamp_is_on(const struct stamp *stamp, const struct message *message)
{
	return stamp_spells(stamp->spelling, stamp->size, message);
}

/* These two are record_payload_offset() and record_message_size(), for this channel. */
static inline size_t stamp_payload_offset(const struct stamp *stamp)
{
	return STAMP_OFFSET + stamp->size;
}

/* It has 64 bits everywhere, so that a @size from a damaged segment cannot make it wrap. */
static inline uint64_t stamp_message_size(const struct stamp *stamp, uint64_t size)
{
	return stamp_payload_offset(stamp) + (size | 7) + 1;
}

/* Writes a message on this channel at @to, which has room for stamp_message_size(). */
static inline void stamp_write_message(const struct stamp *stamp, void *to, const void *data,
                                       size_t size, uint64_t tag)
{
	struct message *message = to;
	size_t spelt = stamp->size;
	char *spelling = (char *)to + STAMP_OFFSET, *payload = spelling + spelt;

	message->tag = tag;
	message->hash = stamp->hash;
	message->size = (uint32_t)size;
	for (size_t at = 0; at < spelt; at += 8)
		memcpy(spelling + at, stamp->spelling + at, 8);
	memset(payload + size / 8 * 8, 0, 8); /* its NUL and padding */
	if (size)
		memcpy(payload, data, size);
}

#endif
