/* kqueue.c: poller.h for macOS and the BSDs. */
#include <errno.h>
#include <pthread.h>
#include <sys/types.h>
#include <unistd.h>

#include <sys/event.h>

#include "os/clock.h"
#include "poll/poller.h"

static int change(int poller, int ident, int filter, int flags, unsigned notes, enum source source)
{
	struct kevent event;

	EV_SET(&event, ident, filter, flags, notes, 0, (void *)(uintptr_t)source);
	return kevent(poller, &event, 1, NULL, 0, NULL) < 0 ? -errno : 0;
}

int nu_poller_open(const struct nudge_member *me)
{
	const struct sleeper *sleeper = &me->sleeper;
	int poller = kqueue();

	if (poller < 0)
		return -errno;
	fcntl(poller, F_SETFD, FD_CLOEXEC);
	int error =
		sleeper->kind == NUDGE_LATCH_FIFO
			? change(poller, sleeper->fd, EVFILT_READ, EV_ADD, 0, SOURCE_LATCH)
			: change(poller, sleeper->signo, EVFILT_SIGNAL, EV_ADD, 0, SOURCE_LATCH);

	if (error)
		close(poller);
	return error ? error : poller;
}

/* A child does not inherit a kqueue, and the number may be another file's there. */
void nu_poller_close(int poller, bool inherited)
{
	if (!inherited)
		close(poller);
}

static int set_filter(int poller, int fd, int filter, bool before, bool after)
{
	return before == after
	               ? 0
	               : change(poller, fd, filter, after ? EV_ADD : EV_DELETE, 0, SOURCE_FD);
}

int nu_poller_set(int poller, int fd, uint32_t before, uint32_t after)
{
	if (before == NOT_ADDED && fcntl(fd, F_GETFD) < 0)
		return -errno;
	before = before == NOT_ADDED ? 0 : before;
	after = after == NOT_ADDED ? 0 : after;
	int error = set_filter(poller, fd, EVFILT_READ, before & NUDGE_READABLE,
	                       after & NUDGE_READABLE);

	if (error)
		return error;
	error = set_filter(poller, fd, EVFILT_WRITE, before & NUDGE_WRITABLE,
	                   after & NUDGE_WRITABLE);
	if (error)
		set_filter(poller, fd, EVFILT_READ, after & NUDGE_READABLE,
		           before & NUDGE_READABLE);
	return error;
}

int nu_poller_watch(int poller, pid_t pid)
{
#ifdef __linux__
	/* libkqueue hears only of children, and takes their exit status from the caller. */
	(void)poller, (void)pid;
	return -ENOTSUP;
#else
	int error = change(poller, pid, EVFILT_PROC, EV_ADD, NOTE_EXIT | NOTE_EXEC, SOURCE_PROCESS);

	return error ? error : pid;
#endif
}

void nu_poller_unwatch(int poller, int handle, bool inherited)
{
	if (!inherited)
		change(poller, handle, EVFILT_PROC, EV_DELETE, 0, SOURCE_PROCESS);
}

static uint32_t events_of(const struct kevent *event)
{
	if (event->filter == EVFILT_WRITE)
		return NUDGE_WRITABLE | (event->flags & EV_EOF ? NUDGE_HANGUP : 0);
	return NUDGE_READABLE | (event->flags & EV_EOF && event->fflags ? NUDGE_HANGUP : 0);
}

int nu_poller_wait(int poller, int64_t deadline, const sigset_t *mask, struct ready *ready,
                   int capacity)
{
	struct kevent events[MAX_READY];
	struct timespec timeout;

	/* The mask need not change atomically: EVFILT_SIGNAL counts a signal that is handled first.
	 */
	if (mask)
		pthread_sigmask(SIG_SETMASK, mask, NULL);
	int n = kevent(poller, NULL, 0, events, capacity, timespec_until(deadline, &timeout));

	if (n < 0)
		return errno == EINTR ? 0 : -errno;
	for (int i = 0; i < n; i++)
		ready[i] = (struct ready){(enum source)(uintptr_t)events[i].udata,
		                          (int)events[i].ident, events_of(&events[i])};
	return n;
}
