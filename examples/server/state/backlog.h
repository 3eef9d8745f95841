/*
 * backlog.h: the notifications that wait for one listener, because its client is inside a
 * transaction or is not reading. They are kept as they will be sent, and all the listeners that
 * wait for a notification share one copy of it. All zeros is an empty backlog.
 */
#ifndef SERVER_BACKLOG_H
#define SERVER_BACKLOG_H

#include "base/table.h"
#include "common/buffer.h"

/* An encoded notification, which is freed with its last reference. */
struct notification;

/* Copy what reply_notification() wrote to @encoded. The caller has the first reference. */
struct notification *notification_create(const struct buffer *encoded);
void notification_unref(struct notification *notification);

struct backlog {
	struct buffer pointers; /* to the notifications, oldest first */
	size_t start;           /* the offset of the first pointer that is still in use */
	size_t bytes;           /* that the notifications take; 0 only if there are none */
};

/* The backlog takes a reference of its own. */
void backlog_add(struct backlog *backlog, struct notification *notification);
/* Move the oldest notifications to @out, until that has @size bytes. */
void backlog_move(struct backlog *backlog, struct buffer *out, size_t size);
/* Drop the notifications whose channel is not a key of @channels. */
void backlog_keep_only(struct backlog *backlog, const struct table *channels);
/* Drop them all. Leaves the backlog empty, and fit for use. */
void backlog_free(struct backlog *backlog);

#endif
