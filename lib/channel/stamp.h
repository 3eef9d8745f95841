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
	uint32_t words; /* that are in use; 0 if there is no channel */
	uint32_t hash;
	union {
		uint64_t word[(2 + NUDGE_MAX_CHANNEL + 8) / 8];
		struct {
			uint8_t flags, length;
			char name[NUDGE_MAX_CHANNEL + 1];
		};
	};
};

static inline bool stamp_exists(const struct stamp *stamp)
{
	return stamp->words;
}

static inline void stamp_clear(struct stamp *stamp)
{
	stamp->words = stamp->flags = 0;
}

static inline void stamp_set(struct stamp *stamp, const struct key *key)
{
	stamp->words = (record_payload_offset(key->length) - STAMP_OFFSET) / 8;
	stamp->hash = key->hash;
	stamp->word[stamp->words - 1] = 0; /* the name's NUL and padding */
	stamp->flags = key->flags;
	stamp->length = key->length;
	memcpy(stamp->name, key->name, key->length);
}

static inline struct key stamp_key(const struct stamp *stamp)
{
	return (struct key){stamp->name, stamp->hash, stamp->length, stamp->flags};
}

/* These two are record_payload_offset() and record_message_size(), for this channel. */
static inline size_t stamp_payload_offset(const struct stamp *stamp)
{
	return STAMP_OFFSET + 8 * stamp->words;
}

/* It has 64 bits everywhere, so that a @size from a damaged segment cannot make it wrap. */
static inline uint64_t stamp_message_size(const struct stamp *stamp, uint64_t size)
{
	return STAMP_OFFSET + 8 * (stamp->words + size / 8 + 1);
}

/* Whether @message is on this channel. The caller knows that it is long enough to be. */
static inline bool stamp_is_on(const struct stamp *stamp, const struct message *message)
{
	const char *theirs = (const char *)message + STAMP_OFFSET;

	for (uint32_t i = 0; i < stamp->words; i++)
		if (memcmp(theirs + 8 * i, &stamp->word[i], 8) != 0)
			return false;
	return stamp_exists(stamp);
}

/* Writes a message on this channel at @to, which has room for stamp_message_size(). */
static inline void stamp_write_message(const struct stamp *stamp, void *to, const void *data,
                                       size_t size, uint64_t tag)
{
	struct message *message = to;
	char *at = (char *)to + STAMP_OFFSET;

	message->tag = tag;
	message->hash = stamp->hash;
	message->size = (uint32_t)size;
	for (uint32_t i = 0; i < stamp->words; i++, at += 8)
		memcpy(at, &stamp->word[i], 8);
	memset(at + size / 8 * 8, 0, 8); /* the payload's NUL and padding */
	if (size)
		memcpy(at, data, size);
}

#endif
