/*
 * inbox.h: a member's private copy of some records, handed out one message at a time.
 *
 * The copy is what lets the log move on while the host works on a message. Subscriptions are
 * tested on the way out, so that unsubscribing takes effect at once.
 */
#ifndef NUDGE_CHANNEL_READ_INBOX_H
#define NUDGE_CHANNEL_READ_INBOX_H

#include <assert.h>

#include "channel/read/subscriptions.h"

/* Filling stops past this many bytes, so that they are still in the first-level cache when read. */
#define INBOX_FILL 16384

/*
 * Records lie in `bytes` up to `filled`, in order, with sizes that have been checked. Each starts
 * on a cache line, as in the log, so that it can be copied in whole lines.
 */
struct inbox {
	char *bytes;
	uint32_t filled;
	uint32_t next;        /* the offset of the first record that has not been begun */
	struct messages walk; /* over the one that is being handed out */
};

/* Allocates all that it will ever need. The pages that are not used cost nothing. */
int nu_inbox_open(struct inbox *inbox, const struct nudge_bus *bus);
void nu_inbox_close(struct inbox *inbox);

/* == Filling it == */

static inline void inbox_clear(struct inbox *inbox)
{
	inbox->filled = inbox->next = 0;
}

/* Whether there is room for a record of any size. */
static inline bool inbox_has_room(const struct inbox *inbox)
{
	return inbox->filled < INBOX_FILL;
}

/* Where to copy the next record. The inbox must have room. */
static inline char *inbox_space(const struct inbox *inbox)
{
	assert(inbox_has_room(inbox));
	return inbox->bytes + inbox->filled;
}

/* Keeps the record that was copied there, with the @size that was checked. */
static inline void inbox_accept(struct inbox *inbox, uint64_t position, uint32_t size)
{
	struct record *record = (void *)inbox_space(inbox);

	record->position = position;
	record->size = size;
	inbox->filled += round_up(size, LINE);
}

/* == Emptying it == */

/* Whether a message below @position may have yet to be handed out. Async-signal-safe. */
bool nu_inbox_may_have(const struct inbox *inbox, const struct seat *seat, uint64_t position);

/*
 * Hands out the next message that is wanted, or returns false if there is none. @out points into
 * the inbox, and so lasts until the next fetch.
 */
bool nu_inbox_next(struct inbox *inbox, struct subscriptions *subscriptions,
                   struct nudge_message *out);

/* Finds the next @record, without beginning it. False if there is none, or one is half read. */
static inline bool inbox_peek_record(const struct inbox *inbox, struct record **record)
{
	if (messages_are_left(&inbox->walk) || inbox->next == inbox->filled)
		return false;
	*record = (void *)(inbox->bytes + inbox->next);
	return true;
}

static inline void inbox_hand_out(const struct record *record, const struct message *message,
                                  char *data, uint32_t flags, struct nudge_message *out)
{
	*out = (struct nudge_message){
		.channel = message->name,
		.data = data,
		.size = message->size,
		.sender = record->sender,
		.tag = message->tag,
		.position = record->position,
		.flags = flags,
	};
	/* The NUL is a promise to the host, even if the segment is damaged. */
	data[out->size] = '\0';
}

/*
 * The short way, for a stream: hands out the next record if it is just one message, on the
 * subscriptions' `recent` channel. If this returns false, nu_inbox_next() has to be asked.
 */
static inline bool inbox_next_alike(struct inbox *inbox, const struct subscriptions *subscriptions,
                                    struct nudge_message *out)
{
	const struct stamp *recent = &subscriptions->recent;
	struct record *record;

	if (!inbox_peek_record(inbox, &record))
		return false;
	struct message *message = (void *)(record + 1);

	if (record->size != sizeof *record + stamp_message_size(recent, message->size) ||
	    !stamp_is_on(recent, message))
		return false;
	inbox->next += round_up(record->size, LINE);
	inbox_hand_out(record, message, (char *)message + stamp_payload_offset(recent), NUDGE_LAST,
	               out);
	return true;
}

#endif
