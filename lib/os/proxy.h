/*
 * proxy.h: a kqueue that watches a member's FIFO, and that nudge_fd() gives out in its place.
 *
 * On macOS, libuv 1.49 and later refuse a FIFO that has a name. Elsewhere there is no proxy.
 */
#ifndef NUDGE_OS_PROXY_H
#define NUDGE_OS_PROXY_H

#include "os/fd.h"

#ifdef __APPLE__
#include "os/bsd/kqueue.h"

static inline int proxy_open(struct fd *proxy, int fifo)
{
	return kqueue_make_for(proxy, fifo, EVFILT_READ);
}

/* Follows a drain of the FIFO. A kqueue stays readable until it is asked and finds nothing. */
static inline void proxy_refresh(struct fd proxy)
{
	int queue = nu_fd_check(proxy);
	struct kevent event;

	if (queue >= 0)
		kevent(queue, NULL, 0, &event, 1, &(struct timespec){0});
}
#else
static inline int proxy_open(struct fd *proxy, int fifo)
{
	(void)proxy, (void)fifo;
	return 0;
}

static inline void proxy_refresh(struct fd proxy)
{
	(void)proxy;
}
#endif

#endif
