/*
 * hub.c: a notification is encoded once. Listeners that keep up get a copy in their output at
 * once; those that do not share one counted copy.
 */
#include "hub.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/config.h"
#include "base/log.h"
#include "wire/protocol.h"
#include "wire/utf8.h"

/* One turn of receiving, after which the worker's sockets get theirs. */
enum {
	TURN_MESSAGES = 1024,
	TURN_BYTES = 256 * 1024
};

/* A note's channel follows its type, length and pid. Each costs a little beyond its bytes. */
enum {
	CHANNEL_OFFSET = 9,
	NOTE_OVERHEAD = 40
};

struct channel {
	struct entry entry;
	struct list subscriptions;
	char name[]; /* on the bus */
};

struct note {
	uint32_t references, size;
	char bytes[];
};

static struct note *backlog_at(const struct listener *listener, size_t offset)
{
	return *(struct note **)(listener->backlog.data + offset);
}

static void backlog_add(struct listener *listener, struct note *note)
{
	note->references++;
	listener->backlog_bytes += note->size + NOTE_OVERHEAD;
	buffer_append(&listener->backlog, &note, sizeof(struct note *));
}

static void note_release(struct note *note)
{
	if (--note->references == 0)
		free(note);
}

static void backlog_drop_oldest(struct listener *listener)
{
	struct note *note = backlog_at(listener, listener->backlog_start);

	listener->backlog_bytes -= note->size + NOTE_OVERHEAD;
	listener->backlog_start += sizeof(struct note *);
	note_release(note);
	if (listener->backlog_start * 2 >= listener->backlog.size) {
		buffer_consume(&listener->backlog, listener->backlog_start);
		listener->backlog_start = 0;
	}
}

static void backlog_clear(struct listener *listener)
{
	while (listener->backlog_bytes > 0)
		backlog_drop_oldest(listener);
}

void listener_release(struct listener *listener, size_t size)
{
	while (listener->backlog_bytes > 0 && !listener->holding && listener->out->size < size) {
		const struct note *note = backlog_at(listener, listener->backlog_start);

		buffer_append(listener->out, note->bytes, note->size);
		backlog_drop_oldest(listener);
	}
}

void listener_sift(struct listener *listener)
{
	size_t count = (listener->backlog.size - listener->backlog_start) / sizeof(struct note *);

	while (count-- > 0) {
		struct note *note = backlog_at(listener, listener->backlog_start);

		if (table_find(&listener->subscriptions, note->bytes + CHANNEL_OFFSET))
			backlog_add(listener, note);
		backlog_drop_oldest(listener);
	}
}

static void lose(struct listener *listener, enum loss loss)
{
	if (!listener->loss)
		listener->loss = loss;
	if (loss == LOST_TO_BACKLOG)
		backlog_clear(listener);
	list_add(&listener->hub->stirred, &listener->stirred);
}

/* A C program may publish any bytes. Those that are not text travel as PostgreSQL shows bytea. */
static void put_payload(struct buffer *out, const unsigned char *data, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	if (utf8_span((const char *)data, size) == size) {
		buffer_append(out, data, size);
	} else {
		buffer_append(out, "\\x", 2);
		for (size_t i = 0; i < size; i++)
			buffer_append(out, (char[]){digits[data[i] >> 4], digits[data[i] & 15]}, 2);
	}
	put_integer(out, 0, 1);
}

static void encode(struct buffer *out, const struct nudge_message *message)
{
	out->size = 0;

	size_t mark = reply_begin(out, NOTIFICATION);

	put_integer(out, message->tag, 4);
	put_string(out, strchr(message->channel, '/') + 1);
	put_payload(out, message->data, message->size);
	reply_end(out, mark);
}

static struct note *make_note(const struct buffer *encoded)
{
	struct note *note = allocate(sizeof *note + encoded->size);

	*note = (struct note){.references = 1, .size = encoded->size};
	memcpy(note->bytes, encoded->data, encoded->size);
	return note;
}

static void deliver(struct hub *hub, const struct channel *channel,
                    const struct nudge_message *message)
{
	struct note *note = NULL;

	encode(&hub->encoded, message);
	for (struct link *link = channel->subscriptions.first; link; link = link->next) {
		const struct subscription *subscription =
			CONTAINER(link, struct subscription, link);
		struct listener *listener = subscription->listener;

		if (message->position < subscription->since || listener->loss)
			continue;
		if (message->flags & NUDGE_GAP) {
			lose(listener, LOST_TO_GAP);
		} else if (!listener->holding && listener->backlog_bytes == 0 &&
		           listener->out->size < OUTPUT_PAUSE) {
			buffer_append(listener->out, hub->encoded.data, hub->encoded.size);
			list_add(&hub->stirred, &listener->stirred);
		} else if (listener->backlog_bytes >= hub->max_backlog) {
			lose(listener, LOST_TO_BACKLOG);
		} else {
			note = note ? note : make_note(&hub->encoded);
			backlog_add(listener, note);
		}
	}
	if (note)
		note_release(note);
}

static void route(struct hub *hub, const struct nudge_message *message)
{
	const struct channel *channel;

	if (message->flags & NUDGE_GAP && message->flags & NUDGE_PREFIX) {
		size_t size = strlen(message->channel);

		for (channel = table_first(&hub->channels); channel;
		     channel = table_next(&channel->entry)) {
			struct nudge_message gap = *message;

			gap.channel = channel->name;
			if (strncmp(channel->name, message->channel, size) == 0)
				deliver(hub, channel, &gap);
		}
	} else if ((channel = table_find(&hub->channels, message->channel))) {
		deliver(hub, channel, message);
	}
}

/* Returns the last result of nudge_receive(), and leaves the last position in @reached. */
static int receive_turn(struct hub *hub, uint64_t *reached)
{
	struct nudge_message message;
	size_t bytes = 0;

	for (int count = 0; count < TURN_MESSAGES && bytes < TURN_BYTES; count++) {
		int result = nudge_receive(hub->me, &message);

		if (result <= 0)
			return result;
		route(hub, &message);
		bytes += message.size;
		*reached = message.position;
	}
	return 1;
}

int hub_receive(struct hub *hub)
{
	uint64_t reached;
	int result = receive_turn(hub, &reached);

	return result < 0 ? result : 0;
}

int hub_catch_up(struct hub *hub)
{
	struct nudge_stats stats = {.size = sizeof stats, .position = UINT64_MAX};
	uint64_t reached = 0;

	/* Between two waits, the first 0 may only mean that reasons are pending. */
	for (int zeros = 0; zeros < 2 && reached < stats.position;) {
		int result = receive_turn(hub, &reached);

		if (result == 0)
			zeros++;
		/* Publishers may be faster than we are, so aim for where the bus is now. */
		else if (result > 0 && stats.position == UINT64_MAX)
			result = nudge_stats_read(hub->bus, &stats);
		if (result < 0)
			return result;
	}
	return 0;
}

void hub_free(struct hub *hub)
{
	buffer_free(&hub->encoded);
	nudge_batch_destroy(hub->spare_batch);
}

/* With "/" escaped in the database's name, the first one in a bus channel is the separator. */
void listener_set_database(struct listener *listener, const char *database)
{
	char prefix[3 * MAX_NAME + sizeof "/"], *to = prefix;

	for (; *database; database++)
		to += snprintf(to, sizeof "%2F", strchr("%/", *database) ? "%%%02X" : "%c",
		               *database);
	memcpy(to, "/", sizeof "/");
	listener->prefix = duplicate(prefix);
}

_Static_assert(3 * MAX_NAME + 1 + MAX_NAME <= NUDGE_MAX_CHANNEL, "any channel has a bus name");

void listener_bus_name(const struct listener *listener, const char *channel,
                       char name[NUDGE_MAX_CHANNEL + 1])
{
	stpcpy(stpcpy(name, listener->prefix), channel);
}

static struct channel *obtain_channel(struct hub *hub, const char *name)
{
	struct channel *channel = table_find(&hub->channels, name);
	size_t size = strlen(name) + 1;

	if (!channel) {
		channel = allocate(sizeof *channel + size);
		table_add(&hub->channels, &channel->entry, memcpy(channel->name, name, size));
	}
	return channel;
}

struct subscription *listener_subscribe(struct listener *listener, const char *channel)
{
	struct subscription *subscription = table_find(&listener->subscriptions, channel);
	char name[NUDGE_MAX_CHANNEL + 1];
	uint64_t since;

	if (subscription)
		return subscription;
	listener_bus_name(listener, channel, name);

	int result = nudge_subscribe(listener->hub->me, name, 0, &since);

	if (result < 0) {
		log_event("cannot subscribe to \"%s\": %s", name, nudge_strerror(result));
		lose(listener, LOST_TO_GAP);
		return NULL;
	}
	subscription = allocate(sizeof *subscription);
	subscription->listener = listener;
	subscription->channel = obtain_channel(listener->hub, name);
	subscription->since = since;
	list_add(&subscription->channel->subscriptions, &subscription->link);
	table_add(&listener->subscriptions, &subscription->entry,
	          subscription->channel->name + strlen(listener->prefix));
	return subscription;
}

void listener_unsubscribe(struct subscription *subscription)
{
	struct hub *hub = subscription->listener->hub;
	struct channel *channel = subscription->channel;

	nudge_unsubscribe(hub->me, channel->name, 0);
	table_remove(&subscription->listener->subscriptions, &subscription->entry);
	list_remove(&channel->subscriptions, &subscription->link);
	free(subscription);
	if (!channel->subscriptions.first) {
		table_remove(&hub->channels, &channel->entry);
		free(channel);
	}
}

void listener_free(struct listener *listener)
{
	struct subscription *next = table_first(&listener->subscriptions);

	for (struct subscription *subscription; (subscription = next);) {
		next = table_next(&subscription->entry);
		listener_unsubscribe(subscription);
	}
	backlog_clear(listener);
	buffer_free(&listener->backlog);
	free(listener->prefix);
	listener->prefix = NULL;
}
