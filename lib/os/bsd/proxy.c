/*
 * proxy.c: proxy.h for macOS and the BSDs: a kqueue with a filter for the latch, and one for the
 * timer while that runs.
 *
 * A kqueue is readable while it has events queued, and tells whoever polls it only when it queues
 * one. So the filters are EV_CLEAR: a refresh then empties the queue even if a sender has written
 * again since the drain, and the next wake-up is sure to be an edge.
 */
#include "os/proxy.h"

#include "os/bsd/kqueue.h"
#include "os/clock.h"

#define FILTERS 2

/* A signal is heard directly, as in a wait set, and not through the latch's own kqueue. */
int nu_proxy_open(struct proxy *proxy, struct latch_source latch)
{
	if (latch.signo)
		return kqueue_make_for(&proxy->fd, latch.signo, EVFILT_SIGNAL);
	return kqueue_make_for(&proxy->fd, latch.fd.number, EVFILT_READ);
}

/* A child does not inherit a kqueue, and the number may be another kqueue's there. */
void nu_proxy_close(struct proxy *proxy, bool inherited)
{
	if (!inherited)
		nu_fd_close(&proxy->fd);
}

void nu_proxy_after_drain(const struct proxy *proxy)
{
	DEFER_CANCELLATION();
	int queue = nu_fd_check(proxy->fd);
	struct kevent events[FILTERS];

	if (queue >= 0)
		kevent(queue, NULL, 0, events, FILTERS, &(struct timespec){0});
}

static void change_timer(const struct proxy *proxy, int action, int64_t timeout)
{
	DEFER_CANCELLATION();
	int saved = errno, queue = nu_fd_check(proxy->fd);
	struct kevent change;

	EV_SET(&change, 0, EVFILT_TIMER, action, 0, (timeout + MILLISECOND - 1) / MILLISECOND,
	       NULL);
	if (queue >= 0)
		kevent(queue, &change, 1, NULL, 0, NULL);
	errno = saved;
}

/* The timer repeats: its ticks may be coarser than our clock's, so a refresh may use one early. */
void nu_proxy_start_timer(const struct proxy *proxy, int64_t timeout)
{
	change_timer(proxy, EV_ADD | EV_CLEAR, timeout);
}

void nu_proxy_stop_timer(const struct proxy *proxy)
{
	change_timer(proxy, EV_DELETE, 0);
}
