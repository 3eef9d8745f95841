/*
 * queue.c: two buffers that change places, so the taker gets all that is waiting in one step.
 * A busy link thereby sends large frames, and an idle one sends at once.
 */
#include "queue.h"

#include "common/log.h"

void queue_init(struct queue *queue, const char *taker, void (*wake)(void), size_t limit,
                const struct channels *channels)
{
	*queue = (struct queue){.taker = taker, .wake = wake, .limit = limit};
	pthread_mutex_init(&queue->lock, NULL);
	for (size_t i = 0; i < channels->count; i++)
		record_append_gap(&queue->gaps, channels->items[i].name, channels->items[i].prefix);
}

/* Returns whether the queue is empty. */
static bool lock(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	return queue->waiting.size == 0;
}

static void unlock(struct queue *queue, bool was_empty)
{
	pthread_mutex_unlock(&queue->lock);
	if (was_empty)
		queue->wake();
}

static void append_gaps(struct queue *queue)
{
	if (!queue->ends_in_gaps)
		buffer_append(&queue->waiting, queue->gaps.data, queue->gaps.size);
	queue->ends_in_gaps = true;
}

static void clear(struct queue *queue)
{
	queue->waiting.size = 0;
	queue->ends_in_gaps = false;
}

void queue_push(struct queue *queue, const void *batches, size_t size)
{
	bool was_empty = lock(queue);

	if (queue->waiting.size > queue->limit + queue->gaps.size) {
		log_seldom(&queue->logged, "dropping messages: %s is more than --buffer behind",
		           queue->taker);
		clear(queue);
		append_gaps(queue);
	}
	buffer_append(&queue->waiting, batches, size);
	queue->ends_in_gaps = false;
	unlock(queue, was_empty);
}

void queue_push_gaps(struct queue *queue)
{
	bool was_empty = lock(queue);

	append_gaps(queue);
	unlock(queue, was_empty);
}

void queue_reset(struct queue *queue)
{
	bool was_empty = lock(queue);

	clear(queue);
	append_gaps(queue);
	unlock(queue, was_empty);
}

bool queue_take(struct queue *queue, struct buffer *batches)
{
	struct buffer spare = *batches;

	pthread_mutex_lock(&queue->lock);
	*batches = queue->waiting;
	queue->waiting = spare;
	clear(queue);
	pthread_mutex_unlock(&queue->lock);
	return batches->size > 0;
}
