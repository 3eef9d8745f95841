/*
 * backlog.c: a queue of pointers to counted notifications. UNLISTEN only marks its share of them as
 * dropped, since searching the queue each time would make many UNLISTENs quadratic.
 */
#include "state/backlog.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/alloc.h"

enum {
	OVERHEAD = 40,   /* bytes that a notification costs beyond its own, roughly */
	SWEEP_RATIO = 8, /* a sweep is due when the rest is less than so many times the dropped */
};

struct notification {
	uint32_t references, size;
	char bytes[];
};

struct share {
	size_t bytes;
	bool dropped; /* it is freed with its last item */
};

struct item {
	struct notification *notification;
	struct share *share;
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

static size_t cost_of(struct item item)
{
	return item.notification->size + OVERHEAD;
}

void backlog_add(struct backlog *backlog, struct notification *notification, struct share **share)
{
	if (!*share)
		*share = allocate(sizeof **share);

	struct item item = {notification, *share};

	notification->references++;
	item.share->bytes += cost_of(item);
	backlog->bytes += cost_of(item);
	buffer_append(&backlog->items, &item, sizeof item);
}

static struct item item_at(const struct backlog *backlog, size_t offset)
{
	return *(struct item *)(backlog->items.data + offset);
}

/* The caller takes @item out of the queue. */
static void release(struct backlog *backlog, struct item item)
{
	item.share->bytes -= cost_of(item);
	if (!item.share->dropped) {
		backlog->bytes -= cost_of(item);
	} else {
		backlog->dropped -= cost_of(item);
		if (item.share->bytes == 0)
			free(item.share);
	}
	notification_unref(item.notification);
}

/* The bytes that were dropped pay for the walk, so each costs a constant. */
static void sweep_if_due(struct backlog *backlog)
{
	size_t kept = 0;

	if (backlog->dropped <= backlog->bytes / SWEEP_RATIO)
		return;
	for (size_t at = backlog->start; at < backlog->items.size; at += sizeof(struct item)) {
		struct item item = item_at(backlog, at);

		if (item.share->dropped)
			release(backlog, item);
		else
			((struct item *)backlog->items.data)[kept++] = item;
	}
	backlog->start = 0;
	backlog->items.size = kept * sizeof(struct item);
	if (kept == 0)
		buffer_free(&backlog->items);
}

void backlog_move(struct backlog *backlog, struct buffer *out, size_t size)
{
	while (backlog->bytes > 0 && out->size < size) {
		struct item item = item_at(backlog, backlog->start);

		if (!item.share->dropped)
			buffer_append(out, item.notification->bytes, item.notification->size);
		release(backlog, item);
		backlog->start += sizeof item;
	}
	/* Moving the rest only once half are gone keeps the cost of each item constant. */
	if (backlog->start > 0 && backlog->start * 2 >= backlog->items.size) {
		buffer_consume(&backlog->items, backlog->start);
		backlog->start = 0;
	}
	sweep_if_due(backlog);
}

void backlog_drop_share(struct backlog *backlog, struct share *share)
{
	if (!share || share->bytes == 0) {
		free(share);
		return;
	}
	share->dropped = true;
	backlog->bytes -= share->bytes;
	backlog->dropped += share->bytes;
	sweep_if_due(backlog);
}

void backlog_free(struct backlog *backlog)
{
	for (size_t at = backlog->start; at < backlog->items.size; at += sizeof(struct item))
		release(backlog, item_at(backlog, at));
	backlog->start = 0;
	buffer_free(&backlog->items);
}
