/*
 * backlog.h: the notifications that wait for one listener, because its client is inside a
 * transaction or is not reading. They are kept as they will be sent, and all the listeners that
 * wait for a notification share one copy of it. All zeros is an empty backlog.
 */
#ifndef SERVER_BACKLOG_H
#define SERVER_BACKLOG_H

#include "common/buffer.h"

/* An encoded notification, which is freed with its last reference. */
struct notification;

/* Copy what reply_notification() wrote to @encoded. The caller has the first reference. */
struct notification *notification_create(const struct buffer *encoded);
void notification_unref(struct notification *notification);

/* What a backlog holds for one subscription. Its owner keeps a pointer, which starts as NULL. */
struct share;

struct backlog {
	struct buffer items; /* oldest first */
	size_t start;        /* the offset of the first item that is still in use */
	size_t bytes;        /* that the notifications take; 0 only if there are none */
	size_t dropped; /* bytes of those that no longer count, but are still among the items */
};

/* The backlog takes a reference of its own. */
void backlog_add(struct backlog *backlog, struct notification *notification, struct share **share);
/* Move the oldest notifications to @out, until that has @size bytes. */
void backlog_move(struct backlog *backlog, struct buffer *out, size_t size);
/* Drop the notifications of a subscription that has ended, and free its @share, unless NULL. */
void backlog_drop_share(struct backlog *backlog, struct share *share);
/* Drop them all. Leaves the backlog empty, and fit for use. */
void backlog_free(struct backlog *backlog);

#endif
