/*
 * inbox.h: a member's private copy of a run of records, handed out one message at a time.
 * Subscriptions are tested on the way out, so that unsubscribing takes effect at once.
 */
#ifndef NUDGE_CHANNEL_INBOX_H
#define NUDGE_CHANNEL_INBOX_H

#include "channel/subscriptions.h"

/* A run ends past this many bytes, so that it is still in the first-level cache when read. */
#define INBOX_RUN 16384

static inline size_t inbox_capacity(const struct nudge_bus *bus)
{
	return INBOX_RUN + bus->layout.max_record;
}

static inline void inbox_clear(struct reader *reader)
{
	reader->filled = reader->next = 0;
}

/* Whether there is room for a record of any size. */
static inline bool inbox_has_room(const struct reader *reader)
{
	return reader->filled < INBOX_RUN;
}

static inline char *inbox_space(const struct reader *reader)
{
	return reader->inbox + reader->filled;
}

/* Keeps the record that was copied to inbox_space(), with the @size that was checked. */
static inline void inbox_accept(struct reader *reader, uint64_t position, uint32_t size)
{
	struct record *record = (void *)inbox_space(reader);

	record->position = position;
	record->size = size;
	reader->filled += size;
}

static inline bool next_wanted(struct nudge_member *me, struct messages *walk, struct view *view)
{
	const struct record *record = (const void *)walk->base;

	while (messages_next(walk, view))
		if (subscriptions_want(&me->subscriptions, &view->key, record->position))
			return true;
	return false;
}

/* Leaves the walk at the batch's next wanted message, and tells whether there is none. */
static inline bool ends_batch(struct nudge_member *me, struct messages *walk)
{
	struct view view;

	if (likely(walk->at == walk->size))
		return true;
	if (!next_wanted(me, walk, &view))
		return true;
	walk->at = (uint32_t)((const char *)view.message - walk->base);
	return false;
}

static inline bool inbox_next(struct nudge_member *me, struct nudge_message *message)
{
	struct reader *reader = &me->reader;
	struct messages walk = reader->walk;
	struct view view;

	while (!next_wanted(me, &walk, &view)) {
		if (reader->next == reader->filled) {
			reader->walk = (struct messages){0};
			return false;
		}
		const struct record *next = (const void *)(reader->inbox + reader->next);

		walk = messages_of(next, next->size);
		reader->next += next->size;
	}
	const struct record *record = (const void *)walk.base;
	char *name = (char *)view.key.name,
	     *data = (char *)view.message + heading_size(view.key.length);

	/* The NULs are a promise to the caller, even if the segment is damaged. */
	name[view.key.length] = data[view.size] = '\0';
	*message = (struct nudge_message){
		.channel = name,
		.data = data,
		.size = view.size,
		.sender = record->sender,
		.tag = view.message->tag,
		.position = record->position,
		.flags = (view.key.flags & (NUDGE_GAP | NUDGE_PREFIX)) |
	                 (ends_batch(me, &walk) ? NUDGE_LAST : 0),
	};
	reader->walk = walk;
	return true;
}

#endif
