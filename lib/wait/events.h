/* events.h: the host's array of events, while one wait of a wait set fills it. */
#ifndef NUDGE_WAIT_EVENTS_H
#define NUDGE_WAIT_EVENTS_H

#include <assert.h>

#include "nudge.h"

struct events {
	struct nudge_event *array;
	int count, capacity;
};

static inline int events_room(const struct events *events)
{
	return events->capacity - events->count;
}

/* There must be room. */
static inline void events_add(struct events *events, struct nudge_event event)
{
	assert(events_room(events) > 0);
	events->array[events->count++] = event;
}

#endif
