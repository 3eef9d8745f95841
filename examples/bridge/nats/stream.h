/*
 * stream.h: turns batches into numbered frames, and every other bridge's frames back into batches.
 * NATS delivers at most once and says nothing of what it lost; the numbers do.
 */
#ifndef BRIDGE_STREAM_H
#define BRIDGE_STREAM_H

#include "common/clock.h"
#include "queue.h"

#define HEARTBEAT_INTERVAL SECOND

/* Where frames go. */
struct sink {
	bool (*send)(const void *frame, size_t size);
	size_t (*max_frame)(void);
};

/* Chooses this process's origin. What arrives goes to @inbox. */
void stream_init(struct queue *inbox);

/* One thread sends. These return false as soon as @sink does. */
bool stream_send(const struct sink *sink, const struct buffer *batches);
/* Shows that nothing was lost after the last frame, and that this bridge is still there. */
bool stream_send_heartbeat(const struct sink *sink);

/* Any thread may call these two. */
void stream_receive(const void *frame, size_t size);
/* Gives up on bridges that have been silent for @timeout. */
void stream_expire(int64_t timeout);

#endif
