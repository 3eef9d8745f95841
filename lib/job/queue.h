/*
 * queue.h: finding a queue by its name, and where its parts lie.
 *
 * A queue is made by a CAS of its name's hash into a free `key`. Whoever has that name may then
 * write it, since all write the same words. So a maker that dies or stops holds nobody up.
 *
 * [name] `is_named` is released after the name's words, and acquired before they are read.
 */
#ifndef NUDGE_JOB_QUEUE_H
#define NUDGE_JOB_QUEUE_H

#include "bus/bus.h"

/* One process's view of a queue. It is constant once made. */
struct queue {
	struct nudge_bus *bus;
	struct queue_head *shared;
	shared64 *words; /* one for each cell: ring.h */
	char *cells;
	shared64 *crew[CREW_BITMAPS]; /* crew.h */
	uint32_t index;
	uint32_t size; /* in cells: a power of two */
	char name[NUDGE_MAX_NAME + 1];
};

/*
 * Fills in all but the name of the queue at @index, which is less than the layout's `queues`. Its
 * cells may have no storage yet.
 */
void nu_queue_locate(struct queue *queue, const struct nudge_bus *bus, uint32_t index);

/* Reads the name of a located @queue. Returns false if it has none yet. */
bool nu_queue_read_name(struct queue *queue);

/* Finds or makes the queue called @name, and gives its cells storage. -EDQUOT if none is free. */
int nu_queue_open(struct queue *queue, const struct nudge_bus *bus, const char *name);

#endif
