/*
 * proxy.h: the fd that nudge_fd() gives out: an epoll set or a kqueue, which hears the member's
 * latch and a timer.
 *
 * The latch's own fd could not carry a timer, and on macOS libuv 1.49 and later refuse a FIFO.
 * A proxy is readable after a wake-up, until the latch is drained; and after its timer expires,
 * until that is stopped. Each such change is an edge for a host that polls edge-triggered.
 *
 * A member's sleeper owns it, and its reminder runs the timer. A child may only close it.
 * All but opening and closing is async-signal-safe, and does nothing if there is no proxy.
 */
#ifndef NUDGE_OS_PROXY_H
#define NUDGE_OS_PROXY_H

#include "os/poller.h"

/* It is all zero if there is none. */
struct proxy {
	struct fd fd;
	struct fd timer; /* unless the system's timers need no fd */
};

/* @latch must have an fd. After a failure @proxy is still all zero. */
int nu_proxy_open(struct proxy *proxy, struct latch_source latch);

/* `inherited` is as in poller.h. */
void nu_proxy_close(struct proxy *proxy, bool inherited);

/*
 * Call it after each drain of the latch. It may use up the timer's expiry too, so the caller then
 * looks at the clock. It may change errno.
 */
void nu_proxy_after_drain(const struct proxy *proxy);

/*
 * Start a timer that is not running, to expire after no less than @timeout, which must be above 0;
 * and stop it. Both keep errno.
 */
void nu_proxy_start_timer(const struct proxy *proxy, int64_t timeout);
void nu_proxy_stop_timer(const struct proxy *proxy);

#endif
