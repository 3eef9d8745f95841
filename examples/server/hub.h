/*
 * hub.h: a worker is one member of the bus, and its hub shares what that member receives among the
 * worker's listeners, of which each session has one.
 *
 * A listener gets every notification on its channels in order, or it is marked as lost and gets no
 * more. The hub never waits for a listener, so a slow client cannot hold up the bus.
 */
#ifndef SERVER_HUB_H
#define SERVER_HUB_H

#include <nudge.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <urcu/list.h>

#include "base/limits.h"
#include "base/table.h"
#include "common/buffer.h"
#include "state/backlog.h"

struct hub {
	struct nudge_bus *bus;
	struct nudge_member *me;
	size_t max_backlog;              /* bytes, for each listener */
	struct table channels;           /* that have a listener, by their name on the bus */
	struct cds_list_head to_flush;   /* listeners that have something to send, or were lost */
	struct buffer encoded;           /* the notification that is being delivered */
	struct nudge_batch *spare_batch; /* transaction.c keeps an empty batch here, or NULL */
	uint64_t notified, delivered; /* notifications, since the worker last took these counts */
};

enum loss {
	NOT_LOST,
	LOST_TO_GAP,     /* the bus says that it may have missed a notification */
	LOST_TO_BACKLOG, /* it fell more than max_backlog behind */
};

struct listener {
	struct hub *hub;
	struct buffer *out;            /* its session's output */
	struct cds_list_head to_flush; /* its link in the hub's list, or empty */
	bool holding;                  /* keep notifications out of `out`, as in a transaction */
	enum loss loss;
	struct backlog backlog;     /* the notifications that wait for a place in `out` */
	struct table subscriptions; /* by the channel's name in SQL */
	char *prefix;               /* of its database's channels on the bus */
	bool changed; /* its database or its channels, since its session last looked */
	atomic_size_t *shown_backlog; /* unless NULL, is told when the backlog grows */
};

/* A LISTEN or an UNLISTEN. */
struct listen_action {
	bool listen;
	char channel[MAX_SQL_NAME + 1]; /* empty for UNLISTEN * */
};

void hub_init(struct hub *hub, struct nudge_bus *bus, struct nudge_member *me, size_t max_backlog);
void hub_free(struct hub *hub);

/* These two return 0 or a negative errno, after which every listener must be closed. */

/* Deliver what has arrived, but only so much that the worker's sockets are not kept waiting. */
int hub_receive(struct hub *hub);
/* Deliver everything that was published before this call. */
int hub_catch_up(struct hub *hub);

/* Receive as hub_receive() does, so as to hold up no publisher, but deliver nothing. */
void hub_discard(struct hub *hub);

void listener_init(struct listener *listener, struct hub *hub, struct buffer *out);
/* This must come before any call that names a channel. */
void listener_set_database(struct listener *listener, const char *database);
/* End its subscriptions and drop its backlog. It can still be flushed. */
void listener_free(struct listener *listener);

/* Write the name that an SQL @channel of the listener's database has on the bus. */
void listener_bus_name(const struct listener *listener, const char *channel,
                       char name[NUDGE_MAX_CHANNEL + 1]);
/* Carry out a transaction's actions. If the bus refuses a subscription, the listener is lost. */
void listener_apply(struct listener *listener, const struct listen_action *actions, size_t count);

/* Unless the listener is holding, move its backlog to `out` until that has @size bytes. */
static inline void listener_drain_backlog(struct listener *listener, size_t size)
{
	if (listener->backlog.bytes > 0 && !listener->holding)
		backlog_move(&listener->backlog, listener->out, size);
}

/* Have the worker write this listener's output at the end of its turn. */
static inline void listener_schedule_flush(struct listener *listener)
{
	if (cds_list_empty(&listener->to_flush))
		cds_list_add_tail(&listener->to_flush, &listener->hub->to_flush);
}

static inline void listener_cancel_flush(struct listener *listener)
{
	cds_list_del_init(&listener->to_flush);
}

/* Take the listener that was scheduled first off the list. Returns NULL if there is none. */
struct listener *hub_next_to_flush(struct hub *hub);

#endif
