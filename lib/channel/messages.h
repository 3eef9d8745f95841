/*
 * messages.h: walking over the messages of a batch.
 *
 * The batch may lie in a block that a publisher is overwriting, or in a damaged segment. So each
 * length is read once and checked, and the walk never leaves the bytes that it was given.
 */
#ifndef NUDGE_CHANNEL_MESSAGES_H
#define NUDGE_CHANNEL_MESSAGES_H

#include "bus/record.h"
#include "channel/key.h"

/* The messages that are still to come: those at offsets from `at` up to `size`. */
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

static inline struct messages messages_of(const struct record *record, uint32_t checked_size)
{
	return (struct messages){(const char *)record, sizeof *record, checked_size};
}

/* The record of a walk that came from messages_of(). */
static inline const struct record *messages_record(const struct messages *walk)
{
	return (const void *)walk->base;
}

static inline bool messages_are_left(const struct messages *walk)
{
	return walk->at < walk->size;
}

/* Steps to the next message. It reads no payload, and stops at anything that is out of bounds. */
static inline bool messages_next(struct messages *walk, struct view *view)
{
	uint32_t left = walk->size - walk->at;

	if (left < record_message_size(0, 0))
		return false;
	const struct message *message = (const void *)(walk->base + walk->at);
	uint8_t length = READ_ONCE(message->length);
	uint32_t size = READ_ONCE(message->size);

	if (size >= left || record_message_size(length, size) > left)
		return false;
	*view = (struct view){
		{message->name, message->hash, length, message->flags}, message, size};
	walk->at += record_message_size(length, size);
	return true;
}

/* Puts the walk back to just before the message of @view. */
static inline void messages_go_back(struct messages *walk, const struct view *view)
{
	walk->at = (uint32_t)((const char *)view->message - walk->base);
}

static inline void messages_skip_rest(struct messages *walk)
{
	walk->at = walk->size;
}

#endif
