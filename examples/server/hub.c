/*
 * hub.c: how the server subscribes and receives. The worker's member subscribes to a channel once
 * for each of its listeners. The bus counts those subscriptions, and delivers each message only
 * once. The hub then encodes it once, and copies it to the listeners.
 */
#include "hub.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "common/log.h"
#include "wire/reply.h"

/* The most that hub_receive() takes from the bus. */
enum {
	TURN_MESSAGES = 1024,
	TURN_BYTES = 256 * KIB,
};

/* A bus channel that has listeners in this worker. */
struct channel {
	struct entry entry; /* in the hub's table */
	struct cds_list_head subscriptions;
	char name[];
};

/* One listener's interest in one channel. */
struct subscription {
	struct entry entry;        /* in the listener's table */
	struct cds_list_head link; /* in the channel's list */
	struct listener *listener;
	struct channel *channel;
	struct share *share; /* of the listener's backlog */
	uint64_t since;      /* a message before this position on the bus came before the LISTEN */
	bool unlistened;     /* it ends once listener_apply() has seen every action */
};

void hub_init(struct hub *hub, struct nudge_bus *bus, struct nudge_member *me, size_t max_backlog)
{
	*hub = (struct hub){.bus = bus, .me = me, .max_backlog = max_backlog};
	table_init(&hub->channels);
	CDS_INIT_LIST_HEAD(&hub->to_flush);
}

void hub_free(struct hub *hub)
{
	buffer_free(&hub->encoded);
	nudge_batch_destroy(hub->spare_batch);
}

struct listener *hub_next_to_flush(struct hub *hub)
{
	if (cds_list_empty(&hub->to_flush))
		return NULL;

	struct listener *listener = cds_list_first_entry(&hub->to_flush, struct listener, to_flush);

	listener_cancel_flush(listener);
	return listener;
}

/* == Receiving == */

/* The flush tells the client why, and closes its connection. */
static void mark_lost(struct listener *listener, enum loss loss)
{
	if (!listener->loss)
		listener->loss = loss;
	if (loss == LOST_TO_BACKLOG)
		backlog_free(&listener->backlog);
	listener_schedule_flush(listener);
}

static bool keeps_up(const struct listener *listener)
{
	return !listener->holding && listener->backlog.bytes == 0 &&
	       listener->out->size < OUTPUT_PAUSE;
}

/* Give @message, which may be a gap, to each listener of @channel. */
static void deliver(struct hub *hub, struct channel *channel, const struct nudge_message *message)
{
	struct notification *shared = NULL; /* by the backlogs, and made for the first of them */
	struct subscription *subscription;

	hub->encoded.size = 0;
	reply_notification(&hub->encoded, (uint32_t)message->tag, sql_channel_of(channel->name),
	                   message->data, message->size);
	cds_list_for_each_entry(subscription, &channel->subscriptions, link) {
		struct listener *listener = subscription->listener;

		if (message->position < subscription->since || listener->loss)
			continue;
		if (message->flags & NUDGE_GAP) {
			mark_lost(listener, LOST_TO_GAP);
		} else if (keeps_up(listener)) {
			buffer_append(listener->out, hub->encoded.data, hub->encoded.size);
			listener_schedule_flush(listener);
			hub->delivered++;
		} else if (listener->backlog.bytes >= hub->max_backlog) {
			mark_lost(listener, LOST_TO_BACKLOG);
		} else {
			shared = shared ? shared : notification_create(&hub->encoded);
			backlog_add(&listener->backlog, shared, &subscription->share);
			hub->delivered++;
			if (listener->shown_backlog)
				atomic_store_explicit(listener->shown_backlog,
				                      listener->backlog.bytes,
				                      memory_order_relaxed);
		}
	}
	if (shared)
		notification_unref(shared);
}

/* A message is for one channel, but a gap on a prefix is for every channel that starts with it. */
static void route(struct hub *hub, const struct nudge_message *message)
{
	const struct table *channels = &hub->channels;
	struct channel *channel;

	if (message->flags & NUDGE_GAP && message->flags & NUDGE_PREFIX) {
		size_t size = strlen(message->channel);

		for (channel = table_first(channels); channel;
		     channel = table_next(channels, &channel->entry))
			if (strncmp(channel->name, message->channel, size) == 0)
				deliver(hub, channel, message);
	} else if ((channel = table_find(channels, message->channel))) {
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

	/*
	 * Once between two waits, nudge_receive() may return 0 only to let us do other work.
	 * So it takes a second 0 to show that no message is left.
	 */
	for (int zeros = 0; zeros < 2 && reached < stats.position;) {
		int result = receive_turn(hub, &reached);

		if (result == 0)
			zeros++;
		/* Publishers may be faster than we are, so stop at where the bus is now. */
		else if (result > 0 && stats.position == UINT64_MAX)
			result = nudge_stats_read(hub->bus, &stats);
		if (result < 0)
			return result;
	}
	return 0;
}

void hub_discard(struct hub *hub)
{
	struct nudge_message message;

	for (int count = 0; count < TURN_MESSAGES && nudge_receive(hub->me, &message) > 0; count++)
		continue;
}

/* == Subscribing == */

void listener_init(struct listener *listener, struct hub *hub, struct buffer *out)
{
	*listener = (struct listener){.hub = hub, .out = out};
	CDS_INIT_LIST_HEAD(&listener->to_flush);
	table_init(&listener->subscriptions);
}

void listener_set_database(struct listener *listener, const char *database)
{
	char prefix[MAX_DATABASE_PREFIX + 1];

	database_prefix(prefix, database);
	listener->prefix = duplicate(prefix);
	listener->changed = true;
}

_Static_assert(MAX_DATABASE_PREFIX + MAX_SQL_NAME <= NUDGE_MAX_CHANNEL,
               "every channel has a name on the bus");

void listener_bus_name(const struct listener *listener, const char *channel,
                       char name[NUDGE_MAX_CHANNEL + 1])
{
	stpcpy(stpcpy(name, listener->prefix), channel);
}

static struct channel *find_or_add_channel(struct hub *hub, const char *name)
{
	struct channel *channel = table_find(&hub->channels, name);
	size_t size = strlen(name) + 1;

	if (!channel) {
		channel = allocate(sizeof *channel + size);
		CDS_INIT_LIST_HEAD(&channel->subscriptions);
		table_add(&hub->channels, &channel->entry, memcpy(channel->name, name, size));
	}
	return channel;
}

static void subscribe(struct listener *listener, const char *sql_channel)
{
	char name[NUDGE_MAX_CHANNEL + 1];
	uint64_t since;

	listener_bus_name(listener, sql_channel, name);

	int result = nudge_subscribe(listener->hub->me, name, 0, &since);

	if (result < 0) {
		log_line("cannot subscribe to \"%s\": %s", name, nudge_strerror(result));
		mark_lost(listener, LOST_TO_GAP);
		return;
	}

	struct channel *channel = find_or_add_channel(listener->hub, name);
	struct subscription *subscription = allocate(sizeof *subscription);

	*subscription =
		(struct subscription){.listener = listener, .channel = channel, .since = since};
	cds_list_add_tail(&subscription->link, &channel->subscriptions);
	table_add(&listener->subscriptions, &subscription->entry, sql_channel_of(channel->name));
}

static void unsubscribe(struct listener *listener, struct subscription *subscription)
{
	struct hub *hub = listener->hub;
	struct channel *channel = subscription->channel;

	nudge_unsubscribe(hub->me, channel->name, 0);
	table_remove(&listener->subscriptions, &subscription->entry);
	cds_list_del(&subscription->link);
	backlog_drop_share(&listener->backlog, subscription->share);
	free(subscription);
	if (cds_list_empty(&channel->subscriptions)) {
		table_remove(&hub->channels, &channel->entry);
		free(channel);
	}
}

static void mark_all_unlistened(struct listener *listener)
{
	const struct table *all = &listener->subscriptions;

	for (struct subscription *each = table_first(all); each;
	     each = table_next(all, &each->entry))
		each->unlistened = true;
}

static void end_all_unlistened(struct listener *listener)
{
	const struct table *all = &listener->subscriptions;

	for (struct subscription *each = table_first(all), *next; each; each = next) {
		next = table_next(all, &each->entry);
		if (each->unlistened)
			unsubscribe(listener, each);
	}
}

/* Subscriptions end only after all actions, so one that is dropped and renewed misses nothing. */
void listener_apply(struct listener *listener, const struct listen_action *actions, size_t count)
{
	const struct table *all = &listener->subscriptions;
	struct subscription *subscription;
	size_t start = count;

	listener->changed |= count > 0;
	/* The actions before the last UNLISTEN * have no effect. */
	while (start > 0 && *actions[start - 1].channel)
		start--;

	bool unlisten_all = start > 0;

	if (unlisten_all)
		mark_all_unlistened(listener);
	for (size_t i = start; i < count; i++) {
		if ((subscription = table_find(all, actions[i].channel)))
			subscription->unlistened = !actions[i].listen;
		else if (actions[i].listen)
			subscribe(listener, actions[i].channel);
	}
	if (unlisten_all)
		end_all_unlistened(listener);
	for (size_t i = start; i < count; i++)
		if ((subscription = table_find(all, actions[i].channel)) &&
		    subscription->unlistened)
			unsubscribe(listener, subscription);
}

void listener_free(struct listener *listener)
{
	backlog_free(&listener->backlog);
	mark_all_unlistened(listener);
	end_all_unlistened(listener);
	free(listener->prefix);
	listener->prefix = NULL;
}
