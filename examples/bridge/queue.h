/*
 * queue.h: passes whole batches from one thread to another. Neither ever waits for the other, and
 * whatever is lost on the way is replaced by gaps on all of the bridge's channels.
 */
#ifndef BRIDGE_QUEUE_H
#define BRIDGE_QUEUE_H

#include <pthread.h>

#include "channels.h"
#include "record.h"

struct queue {
	const char *taker;  /* for the log */
	void (*wake)(void); /* called when the queue stops being empty */
	size_t limit;
	struct buffer gaps;   /* a record of a gap for each of the bridge's channels */
	pthread_mutex_t lock; /* guards the rest */
	struct buffer waiting;
	bool ends_in_gaps; /* so more gaps would say nothing new */
	int64_t logged;    /* for log_seldom() */
};

void queue_init(struct queue *queue, const char *taker, void (*wake)(void), size_t limit,
                const struct channels *channels);
/* If more than the limit is waiting, gaps replace it: the newest messages are worth the most. */
void queue_push(struct queue *queue, const void *batches, size_t size);
/* Says that messages may be missing at this point. */
void queue_push_gaps(struct queue *queue);
/* Replaces what is waiting by gaps. */
void queue_reset(struct queue *queue);
/* Exchanges @batches, whose contents are forgotten, for what is waiting. False if nothing is. */
bool queue_take(struct queue *queue, struct buffer *batches);

#endif
