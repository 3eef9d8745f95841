/* ways.h: the ways in which a host waits for reasons, behind one signature. */
#ifndef SUPPORT_API_WAYS_H
#define SUPPORT_API_WAYS_H

#include <nudge.h>

struct wait_way {
	const char *name;
	unsigned needs; /* of the latch */
	int (*wait)(struct nudge_member *me, uint64_t *reasons);
};

extern const struct wait_way wait_ways[]; /* ends with a NULL name */
extern const struct wait_way *wait_way;   /* the one under test */

/* Join on the latch under test, with the fd or the wait set that wait_way->wait() needs. */
struct nudge_member *join_waiter(void);

#endif
