/*
 * hub.h: a worker is one member of the bus, and its hub shares what that member receives among
 * the worker's connections. A listener gets every notification in order, or is marked as lost and
 * gets no more. The hub never waits for a listener, so a slow one cannot hold up the bus.
 */
#ifndef SERVER_HUB_H
#define SERVER_HUB_H

#include <nudge.h>

#include "base/alloc.h"
#include "base/table.h"

struct hub {
	struct nudge_bus *bus;
	struct nudge_member *me;
	size_t max_backlog;
	struct table channels;
	struct list stirred; /* listeners that have something to send, or were lost */
	struct buffer encoded;
	struct nudge_batch *spare_batch; /* empty, and lent to the next transaction */
};

enum loss {
	NOT_LOST,
	LOST_TO_GAP,
	LOST_TO_BACKLOG
};

struct listener {
	struct hub *hub;
	struct buffer *out;
	struct link stirred;
	bool holding; /* keep notifications out of `out`, as inside a transaction */
	enum loss loss;
	struct buffer backlog; /* pointers to the notifications that wait for a place in `out` */
	size_t backlog_start;  /* the offset of the oldest */
	size_t backlog_bytes;  /* that they take */
	struct table subscriptions;
	char *prefix; /* of its database's channels on the bus */
};

struct subscription {
	struct entry entry; /* the key is the channel's name in SQL */
	struct link link;   /* among the channel's */
	struct listener *listener;
	struct channel *channel;
	uint64_t since;
	bool ending; /* for the use of the transaction that is committing */
};

/* Hand out a bounded share of what has arrived. After an error, every listener must be closed. */
int hub_receive(struct hub *hub);
/* The same for everything that was published before this call. */
int hub_catch_up(struct hub *hub);
void hub_free(struct hub *hub);

void listener_set_database(struct listener *listener, const char *database);
void listener_bus_name(const struct listener *listener, const char *channel,
                       char name[NUDGE_MAX_CHANNEL + 1]);
/* Find or make the subscription. If the bus refuses, the listener is lost and this is NULL. */
struct subscription *listener_subscribe(struct listener *listener, const char *channel);
void listener_unsubscribe(struct subscription *subscription);
/* Drop what waits in the backlog from channels that it has left. */
void listener_sift(struct listener *listener);
/* Unless it is holding, move notifications to `out` until that has @size bytes. */
void listener_release(struct listener *listener, size_t size);
void listener_free(struct listener *listener);

#endif
