/* poller.c: poller.h for Linux, over epoll. An exit is heard through a pidfd. */
#include "os/poller.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/packed.h"
#include "nudge.h"
#include "os/deadline.h"

/*
 * Headers from before Linux 5.3 lack it. Such a kernel gives ENOSYS, so nu_poller_watch() fails and
 * its caller probes the lifeline instead.
 */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* An eventfd is added edge-triggered. It then never has to be read, so it is not reported. */
#define SOURCE_EVENTFD (SOURCE_PROCESS + 1)

/*
 * The data that epoll keeps with each fd:
 *
 *	63        32 31         0
 *	|  source   |    fd     |
 */
FIELD(DATA_FD, 0, 32);
FIELD(DATA_SOURCE, FIELD_END(DATA_FD), 32);

static int control(struct fd poller, int operation, uint32_t source, int fd, uint32_t events)
{
	struct epoll_event event = {
		.events = (events & NUDGE_READABLE ? EPOLLIN : 0) |
	                  (events & NUDGE_WRITABLE ? EPOLLOUT : 0) |
	                  (source == SOURCE_EVENTFD ? EPOLLET : 0),
		.data.u64 = FIELD_PUT(source, DATA_SOURCE) | FIELD_PUT((uint32_t)fd, DATA_FD),
	};

	return epoll_ctl(nu_fd_check(poller), operation, fd, &event) ? -errno : 0;
}

/* A latch with no fd needs nothing here: its signal's handler interrupts the wait. */
int nu_poller_open(struct fd *poller, struct latch_source latch)
{
	uint32_t source = latch.is_eventfd ? SOURCE_EVENTFD : SOURCE_LATCH;
	int number = epoll_create1(EPOLL_CLOEXEC);
	int error = nu_fd_adopt(poller, number < 0 ? -errno : number);

	if (error || !fd_exists(latch.fd))
		return error;
	error = control(*poller, EPOLL_CTL_ADD, source, latch.fd.number, NUDGE_READABLE);
	if (error)
		nu_fd_close(poller);
	return error;
}

void nu_poller_close(struct fd *poller, bool inherited)
{
	(void)inherited;
	nu_fd_close(poller);
}

int nu_poller_set(struct fd poller, int fd, uint32_t before, uint32_t after)
{
	if (after == NOT_ADDED)
		return control(poller, EPOLL_CTL_DEL, SOURCE_FD, fd, 0);
	return control(poller, before == NOT_ADDED ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, SOURCE_FD, fd,
	               after);
}

int nu_poller_watch(struct fd poller, pid_t pid, exit_source *source)
{
	int number = (int)syscall(SYS_pidfd_open, pid, 0);
	int error = nu_fd_adopt(source, number < 0 ? -errno : number);

	if (error)
		return error;
	error = control(poller, EPOLL_CTL_ADD, SOURCE_PROCESS, source->number, NUDGE_READABLE);
	if (error)
		nu_fd_close(source);
	return error;
}

/*
 * Closing the pidfd would not take it out of the set while a child has a copy of it. A child must
 * do no more than close, because it shares its parent's epoll set.
 */
void nu_poller_unwatch(struct fd poller, exit_source source, bool inherited)
{
	if (!inherited)
		control(poller, EPOLL_CTL_DEL, SOURCE_PROCESS, nu_fd_check(source), 0);
	nu_fd_close(&source);
}

static struct ready translate(const struct epoll_event *event)
{
	return (struct ready){
		.source = (enum source)FIELD_GET(event->data.u64, DATA_SOURCE),
		.number = (int)FIELD_GET(event->data.u64, DATA_FD),
		.events = (event->events & EPOLLIN ? NUDGE_READABLE : 0) |
	                  (event->events & EPOLLOUT ? NUDGE_WRITABLE : 0) |
	                  (event->events & (EPOLLHUP | EPOLLERR) ? NUDGE_HANGUP : 0),
	};
}

int nu_poller_wait(struct fd poller, int64_t deadline, const sigset_t *mask, struct ready *ready,
                   int capacity)
{
	struct epoll_event events[MAX_READY];
	int timeout = deadline_milliseconds(deadline), found = 0;
	int n = epoll_pwait(nu_fd_check(poller), events, capacity, timeout, mask);

	if (n < 0)
		return errno == EINTR ? 0 : -errno;
	for (int i = 0; i < n; i++)
		if (FIELD_GET(events[i].data.u64, DATA_SOURCE) != SOURCE_EVENTFD)
			ready[found++] = translate(&events[i]);
	return found;
}
