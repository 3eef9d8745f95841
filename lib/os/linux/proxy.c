/*
 * proxy.c: proxy.h for Linux: an epoll set that holds the latch's fd and a timerfd.
 *
 * Both are level-triggered, and the kernel asks them afresh whenever the set is polled. So the set
 * itself never has to be read.
 */
#include "os/proxy.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "os/clock.h"

static int adopt(struct fd *fd, int number)
{
	return nu_fd_adopt(fd, number < 0 ? -errno : number);
}

static int hear(const struct proxy *proxy, struct fd source)
{
	struct epoll_event event = {.events = EPOLLIN};

	return epoll_ctl(proxy->fd.number, EPOLL_CTL_ADD, source.number, &event) ? -errno : 0;
}

/* The timer is made now, since a refused publish could not report that it has no fd for one. */
int nu_proxy_open(struct proxy *proxy, struct latch_source latch)
{
	int error = adopt(&proxy->fd, epoll_create1(EPOLL_CLOEXEC));

	if (!error)
		error = adopt(&proxy->timer, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
	if (!error)
		error = hear(proxy, latch.fd);
	if (!error)
		error = hear(proxy, proxy->timer);
	if (error)
		nu_proxy_close(proxy, false);
	return error;
}

/* A child shares the set and the timer with its parent, so this does no more than close them. */
void nu_proxy_close(struct proxy *proxy, bool inherited)
{
	(void)inherited;
	nu_fd_close(&proxy->fd);
	nu_fd_close(&proxy->timer);
}

void nu_proxy_after_drain(const struct proxy *proxy)
{
	(void)proxy;
}

/* Setting a timerfd also forgets its expiry, and a @timeout of 0 stops it. */
static void set_timer(const struct proxy *proxy, int64_t timeout)
{
	struct itimerspec once = {
		.it_value = {.tv_sec = timeout / SECOND, .tv_nsec = timeout % SECOND}};
	int saved = errno, timer = nu_fd_check(proxy->timer);

	if (timer >= 0)
		timerfd_settime(timer, 0, &once, NULL);
	errno = saved;
}

void nu_proxy_start_timer(const struct proxy *proxy, int64_t timeout)
{
	set_timer(proxy, timeout);
}

void nu_proxy_stop_timer(const struct proxy *proxy)
{
	set_timer(proxy, 0);
}
