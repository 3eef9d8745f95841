/* kqueue.h: making a kqueue, for the latch, the proxy and the poller that each use one. */
#ifndef NUDGE_OS_BSD_KQUEUE_H
#define NUDGE_OS_BSD_KQUEUE_H

#include <errno.h>
#include <fcntl.h>
#include <sys/types.h>
#include <unistd.h>

#include <sys/event.h>

#include "os/cancel.h"
#include "os/fd.h"

/*
 * Not every kqueue survives being duplicated, which is how other fds are moved off 0, 1 and 2. So
 * one that lands there holds that number until another has landed higher.
 */
static inline int kqueue_make(struct fd *queue)
{
	DEFER_CANCELLATION();
	int low[FIRST_OWN_FD], lows = 0, number;

	while ((number = kqueue()) >= 0 && number < FIRST_OWN_FD && lows < FIRST_OWN_FD)
		low[lows++] = number;
	int error = nu_fd_adopt(queue, number < 0 ? -errno : number);

	while (lows)
		close(low[--lows]);
	if (!error)
		fcntl(queue->number, F_SETFD, FD_CLOEXEC);
	return error;
}

/* Makes a @queue that reports each of @filter's events for @ident once. */
static inline int kqueue_make_for(struct fd *queue, int ident, int filter)
{
	DEFER_CANCELLATION();
	struct kevent change;
	int error = kqueue_make(queue);

	EV_SET(&change, ident, filter, EV_ADD | EV_CLEAR, 0, 0, NULL);
	if (!error && kevent(queue->number, &change, 1, NULL, 0, NULL) < 0) {
		error = -errno;
		nu_fd_close(queue);
	}
	return error;
}

#endif
