/* backlog.c: a queue of pointers to counted notifications. */
#include "state/backlog.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "wire/reply.h"

enum {
	POINTER_SIZE = sizeof(struct notification *),
	OVERHEAD = 40, /* bytes that a notification costs beyond its own, roughly */
};

struct notification {
	uint32_t references, size;
	char bytes[];
};

struct notification *notification_create(const struct buffer *encoded)
{
	struct notification *notification = allocate(sizeof *notification + encoded->size);

	*notification = (struct notification){.references = 1, .size = encoded->size};
	memcpy(notification->bytes, encoded->data, encoded->size);
	return notification;
}

void notification_unref(struct notification *notification)
{
	if (--notification->references == 0)
		free(notification);
}

void backlog_add(struct backlog *backlog, struct notification *notification)
{
	notification->references++;
	backlog->bytes += notification->size + OVERHEAD;
	buffer_append(&backlog->pointers, &notification, POINTER_SIZE);
}

static struct notification *oldest(const struct backlog *backlog)
{
	return *(struct notification **)(backlog->pointers.data + backlog->start);
}

static void drop_oldest(struct backlog *backlog)
{
	struct notification *notification = oldest(backlog);

	backlog->bytes -= notification->size + OVERHEAD;
	backlog->start += POINTER_SIZE;
	notification_unref(notification);
	/* Moving the rest only once half are gone keeps the cost of each drop constant. */
	if (backlog->start * 2 >= backlog->pointers.size) {
		buffer_consume(&backlog->pointers, backlog->start);
		backlog->start = 0;
	}
}

void backlog_move(struct backlog *backlog, struct buffer *out, size_t size)
{
	while (backlog->bytes > 0 && out->size < size) {
		buffer_append(out, oldest(backlog)->bytes, oldest(backlog)->size);
		drop_oldest(backlog);
	}
}

/* Each notification leaves the front, and those that are kept join the back, in the same order. */
void backlog_keep_only(struct backlog *backlog, const struct table *channels)
{
	size_t count = (backlog->pointers.size - backlog->start) / POINTER_SIZE;

	while (count-- > 0) {
		if (table_find(channels, channel_of_reply(oldest(backlog)->bytes)))
			backlog_add(backlog, oldest(backlog));
		drop_oldest(backlog);
	}
}

void backlog_free(struct backlog *backlog)
{
	while (backlog->bytes > 0)
		drop_oldest(backlog);
	buffer_free(&backlog->pointers);
}
