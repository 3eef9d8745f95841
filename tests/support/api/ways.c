/* ways.c: nudge_wait(), a dispatch, a polled fd and a wait set. */
#include "ways.h"

#include "fixture.h"
#include "latches.h"
#include "support/fds.h"

const struct wait_way *wait_way;

static int waiter_fd;
static struct nudge_waitset *waiter_set;

static int by_wait(struct nudge_member *me, uint64_t *reasons)
{
	return nudge_wait(me, NUDGE_FOREVER, reasons);
}

static int by_dispatch(struct nudge_member *me, uint64_t *reasons)
{
	int error = nudge_wait(me, NUDGE_FOREVER, NULL);

	*reasons = error ? 0 : nudge_dispatch(me);
	return error;
}

static int by_fd(struct nudge_member *me, uint64_t *reasons)
{
	await_readable(waiter_fd);
	*reasons = nudge_take(me);
	return 0;
}

static int by_set(struct nudge_member *me, uint64_t *reasons)
{
	struct nudge_event event;

	(void)me;
	return nudge_waitset_wait(waiter_set, NUDGE_FOREVER, reasons, &event, 1);
}

const struct wait_way wait_ways[] = {
	{"wait", 0, by_wait},
	{"dispatch", 0, by_dispatch},
	{"fd", WITH_FD, by_fd},
	{"set", WITH_SET, by_set},
	{0},
};

struct nudge_member *join_waiter(void)
{
	struct nudge_member *me = latch ? join_latched() : join();

	if (wait_way->needs & WITH_FD)
		waiter_fd = pollable_fd(me);
	if (wait_way->needs & WITH_SET)
		waiter_set = new_waitset(me);
	return me;
}
