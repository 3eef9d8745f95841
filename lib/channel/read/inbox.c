/* inbox.c: finding the next message that is wanted. */
#include "channel/read/inbox.h"

#include <stdlib.h>

#include "channel/filter.h"

int nu_inbox_open(struct inbox *inbox, const struct nudge_bus *bus)
{
	inbox->bytes = aligned_alloc(LINE, INBOX_FILL + round_up(bus->layout.max_record, LINE));
	return inbox->bytes ? 0 : -ENOMEM;
}

void nu_inbox_close(struct inbox *inbox)
{
	free(inbox->bytes);
}

/* Starts @walk on the record at the offset @next, and steps that on. False if there is none. */
static bool begin_record(const struct inbox *inbox, uint32_t *next, struct messages *walk)
{
	if (*next >= inbox->filled)
		return false;
	const struct record *record = (const void *)(inbox->bytes + *next);

	*walk = messages_of(record, record->size);
	*next += round_up(record->size, LINE);
	return true;
}

bool nu_inbox_may_have(const struct inbox *inbox, const struct seat *seat, uint64_t position)
{
	struct messages walk = inbox->walk;
	uint32_t next = inbox->next;

	while (!messages_are_left(&walk) || !nu_filter_may_want(seat->bus, walk, seat->index))
		if (!begin_record(inbox, &next, &walk))
			return false;
	return messages_record(&walk)->position < position;
}

static bool next_wanted(struct messages *walk, const struct subscriptions *subscriptions,
                        struct view *view)
{
	while (messages_next(walk, view))
		if (subscriptions_want(subscriptions, view, messages_record(walk)->position))
			return true;
	messages_skip_rest(walk);
	return false;
}

/* Whether the batch has another message that is wanted. If so, the walk is left just before it. */
static bool wants_more(struct messages *walk, const struct subscriptions *subscriptions)
{
	struct view view;

	if (!next_wanted(walk, subscriptions, &view))
		return false;
	messages_go_back(walk, &view);
	return true;
}

/* Hands out the next record if it is just one message, on a channel that is subscribed by name. */
static bool next_by_name(struct inbox *inbox, struct subscriptions *subscriptions,
                         struct nudge_message *out)
{
	struct record *record;

	if (!inbox_peek_record(inbox, &record))
		return false;
	struct message *message = (void *)(record + 1);

	if (message->size >= record->size || message->flags ||
	    record->size != sizeof *record + record_message_size(message->length, message->size) ||
	    !subscriptions_have_channel(subscriptions, message, record->position))
		return false;
	inbox->next += round_up(record->size, LINE);
	inbox_hand_out(record, message, (char *)message + record_payload_offset(message->length),
	               NUDGE_LAST, out);
	return true;
}

static NOINLINE bool next_by_walk(struct inbox *inbox, struct subscriptions *subscriptions,
                                  struct nudge_message *out)
{
	struct view view;

	while (!next_wanted(&inbox->walk, subscriptions, &view))
		if (!begin_record(inbox, &inbox->next, &inbox->walk))
			return false;
	struct message *message = (struct message *)view.message;
	uint32_t flags = view.key.flags & (NUDGE_GAP | NUDGE_PREFIX | NUDGE_TOLD);

	message->name[view.key.length] = '\0'; /* even if the segment is damaged */
	/* A gap that was once a prepared message still has that message's contents. */
	if (flags & NUDGE_GAP)
		message->tag = message->size = 0;
	if (!view.key.flags)
		subscriptions_remember(subscriptions, &view.key);
	if (!wants_more(&inbox->walk, subscriptions))
		flags |= NUDGE_LAST;
	inbox_hand_out(messages_record(&inbox->walk), message,
	               (char *)message + record_payload_offset(view.key.length), flags, out);
	return true;
}

bool nu_inbox_next(struct inbox *inbox, struct subscriptions *subscriptions,
                   struct nudge_message *out)
{
	assert(inbox->next <= inbox->filled);
	return next_by_name(inbox, subscriptions, out) || next_by_walk(inbox, subscriptions, out);
}
