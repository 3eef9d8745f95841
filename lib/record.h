/*
 * record.h: a batch as it lies in memory: a record's header, then its messages.
 * Everything is aligned to 8 bytes. Readers treat every length as garbage until checked.
 */
#ifndef NUDGE_RECORD_H
#define NUDGE_RECORD_H

#include <string.h>

#include "bits.h"
#include "nudge.h"

struct record {
	uint64_t position; /* set in a reader's copy only */
	nudge_id sender;
	uint32_t size; /* with this header */
	uint32_t unused;
};

/* Then the name and the payload, each with a NUL and padding. */
struct message {
	uint64_t tag;
	uint32_t hash;
	uint32_t size;
	uint8_t flags; /* NUDGE_GAP, NUDGE_PREFIX */
	uint8_t length;
	char name[];
};

/* A channel's name, or with NUDGE_PREFIX a prefix. Need not end in a NUL. */
struct key {
	const char *name;
	uint32_t hash;
	uint8_t length;
	uint8_t flags;
};

/* A walk over messages. */
struct messages {
	const char *base;
	uint32_t at, size;
};

/* One message, with the lengths that were checked. */
struct view {
	struct key key;
	const struct message *message;
	uint32_t size;
};

static inline size_t heading_size(size_t length)
{
	return round_up(offsetof(struct message, name) + length + 1, 8);
}

static inline size_t message_size(size_t length, size_t size)
{
	return heading_size(length) + round_up(size + 1, 8);
}

static inline struct messages messages_of(const struct record *record, uint32_t checked_size)
{
	return (struct messages){(const char *)record, sizeof *record, checked_size};
}

/* Steps to the next message. Reads no payload, and stops at anything out of bounds. */
static inline bool messages_next(struct messages *walk, struct view *view)
{
	uint32_t left = walk->size - walk->at;

	if (left < message_size(0, 0))
		return false;
	const struct message *message = (const void *)(walk->base + walk->at);
	uint8_t length = READ_ONCE(message->length);
	uint32_t size = READ_ONCE(message->size);

	if (size >= left || message_size(length, size) > left)
		return false;
	*view = (struct view){
		{message->name, message->hash, length, message->flags}, message, size};
	walk->at += message_size(length, size);
	return true;
}

/* Writes a message up to its payload, and returns where that goes. */
static inline char *heading_write(void *to, const struct key *key, size_t size, uint64_t tag)
{
	struct message *message = to;
	char *payload = (char *)to + heading_size(key->length);

	memset(payload - 8, 0, 8);
	message->tag = tag;
	message->hash = key->hash;
	message->size = (uint32_t)size;
	message->flags = key->flags;
	message->length = key->length;
	memcpy(message->name, key->name, key->length);
	return payload;
}

static inline void payload_write(char *to, const void *data, size_t size)
{
	memset(to + size / 8 * 8, 0, 8);
	if (size)
		memcpy(to, data, size);
}

#endif
