/*
 * poller.c: poller.h for macOS and the BSDs, over kqueue.
 *
 * kqueue has no event for a hang-up, only an end-of-file mark on a read or write filter. So an fd
 * of which nothing is wanted keeps an edge-triggered read filter, and all else that it reports
 * is thrown away.
 *
 * macOS reports nothing when the last writer of a FIFO closes it, though select() can tell. So a
 * FIFO there also gets a timer, numbered as its fd, and we ask select() whenever it expires.
 */
#include "os/poller.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/stat.h>

#include "nudge.h"
#include "os/bsd/kqueue.h"
#include "os/cancel.h"
#include "os/deadline.h"

/* What a filter is for. It travels in the event's udata. */
enum purpose {
	READING,
	WRITING,
	HANGUP_ONLY, /* uses the read filter too */
	FIFO_END,    /* the timer */
	LATCH,
	PROCESS
};

static int change(int poller, int ident, int filter, int flags, unsigned notes,
                  enum purpose purpose)
{
	DEFER_CANCELLATION();
	struct kevent event;

	if (poller < 0)
		return poller;
	EV_SET(&event, ident, filter, flags, notes,
	       purpose == FIFO_END ? PROBE_INTERVAL / MILLISECOND : 0, (void *)(uintptr_t)purpose);
	return kevent(poller, &event, 1, NULL, 0, NULL) < 0 ? -errno : 0;
}

int nu_poller_open(struct fd *poller, struct latch_source latch)
{
	int error = kqueue_make(poller);

	if (error)
		return error;
	if (latch.signo)
		error = change(poller->number, latch.signo, EVFILT_SIGNAL, EV_ADD, 0, LATCH);
	else
		error = change(poller->number, latch.fd.number, EVFILT_READ, EV_ADD, 0, LATCH);
	if (error)
		nu_fd_close(poller);
	return error;
}

/* A child does not inherit a kqueue, and the number may be another kqueue's there. */
void nu_poller_close(struct fd *poller, bool inherited)
{
	if (!inherited)
		nu_fd_close(poller);
}

/* Whether an fd of which @events are wanted has a filter for @purpose. */
static bool calls_for(uint32_t events, enum purpose purpose)
{
	if (events == NOT_ADDED)
		return false;
	if (purpose == HANGUP_ONLY)
		return !(events & (NUDGE_READABLE | NUDGE_WRITABLE));
	return events & (purpose == READING ? NUDGE_READABLE : NUDGE_WRITABLE);
}

static int set_filter(int poller, int fd, enum purpose purpose, int action)
{
	return change(poller, fd, purpose == WRITING ? EVFILT_WRITE : EVFILT_READ,
	              action | (purpose == HANGUP_ONLY ? EV_CLEAR : 0), 0, purpose);
}

/* Deletions come first, because a filter cannot change between level and edge. */
static int change_filters(int poller, int fd, uint32_t before, uint32_t after)
{
	int error = 0;

	for (enum purpose i = 0; i <= HANGUP_ONLY; i++)
		if (calls_for(before, i) && !calls_for(after, i))
			set_filter(poller, fd, i, EV_DELETE);
	for (enum purpose i = 0; i <= HANGUP_ONLY && !error; i++)
		if (calls_for(after, i) && !calls_for(before, i))
			error = set_filter(poller, fd, i, EV_ADD);
	return error;
}

/* Whether @fd reads a named FIFO on macOS. Pipes and kqueues have that type too, but no path. */
static bool ends_silently(int fd)
{
#ifdef __APPLE__
	char path[MAXPATHLEN];
	struct stat status;

	return !fstat(fd, &status) && S_ISFIFO(status.st_mode) && !fcntl(fd, F_GETPATH, path) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
#else
	(void)fd;
	return false;
#endif
}

static int set_timer(int poller, int fd, int action)
{
	return change(poller, fd, EVFILT_TIMER, action, 0, FIFO_END);
}

int nu_poller_set(struct fd poller, int fd, uint32_t before, uint32_t after)
{
	int queue = nu_fd_check(poller), error = change_filters(queue, fd, before, after);

	if (!error && (before == NOT_ADDED || after == NOT_ADDED) && ends_silently(fd))
		error = set_timer(queue, fd, after == NOT_ADDED ? EV_DELETE : EV_ADD);
	if (error)
		change_filters(queue, fd, after, before);
	return error;
}

int nu_poller_watch(struct fd poller, pid_t pid, exit_source *source)
{
	int error = change(nu_fd_check(poller), pid, EVFILT_PROC, EV_ADD, NOTE_EXIT | NOTE_EXEC,
	                   PROCESS);

	if (!error)
		*source = (exit_source){.number = pid};
	return error;
}

void nu_poller_unwatch(struct fd poller, exit_source source, bool inherited)
{
	if (!inherited)
		change(nu_fd_check(poller), source.number, EVFILT_PROC, EV_DELETE, 0, PROCESS);
}

/* A socket whose peer has only stopped sending is at its end, but can still be answered. */
static bool has_hung_up(const struct kevent *event)
{
	struct pollfd output = {.fd = (int)event->ident, .events = POLLOUT};
	struct stat status;

	if (!(event->flags & EV_EOF))
		return false;
	if (event->filter == EVFILT_WRITE || event->fflags || fstat(output.fd, &status) ||
	    !S_ISSOCK(status.st_mode))
		return true;
	return poll(&output, 1, 0) > 0 && output.revents & (POLLHUP | POLLERR);
}

/*
 * A FIFO is at its end if it is readable with nothing to read. The fd_set is allocated, because
 * @fifo may be beyond FD_SETSIZE.
 */
static bool is_at_end(int fifo)
{
	DEFER_CANCELLATION();
	fd_set *sets = calloc((size_t)fifo / FD_SETSIZE + 1, sizeof *sets);
	int unread = -1;

	if (!sets)
		return false;
	FD_SET(fifo % FD_SETSIZE, &sets[fifo / FD_SETSIZE]);
	if (select(fifo + 1, sets, NULL, NULL, &(struct timeval){0}) > 0)
		ioctl(fifo, FIONREAD, &unread);
	free(sets);
	return unread == 0;
}

static uint32_t look_for_end(int poller, int fd)
{
	if (ends_silently(fd))
		return is_at_end(fd) ? NUDGE_HANGUP : 0;
	set_timer(poller, fd, EV_DELETE); /* the host has closed the FIFO */
	return 0;
}

/* Fills in @ready from @event, and returns false if there is nothing to report. */
static bool translate(int poller, const struct kevent *event, struct ready *ready)
{
	enum purpose purpose = (enum purpose)(uintptr_t)event->udata;
	int ident = (int)event->ident;

	if (purpose == LATCH || purpose == PROCESS) {
		enum source source = purpose == PROCESS ? SOURCE_PROCESS : SOURCE_LATCH;

		*ready = (struct ready){source, ident, 0};
		return true;
	}
	if (purpose == FIFO_END) {
		*ready = (struct ready){SOURCE_FD, ident, look_for_end(poller, ident)};
		return ready->events;
	}
	*ready = (struct ready){SOURCE_FD, ident, has_hung_up(event) ? NUDGE_HANGUP : 0};
	if (purpose != HANGUP_ONLY) {
		ready->events |= purpose == READING ? NUDGE_READABLE : NUDGE_WRITABLE;
	} else if (ready->events) {
		/* A new filter fires afresh, which makes the hang-up level-triggered. */
		set_filter(poller, ident, HANGUP_ONLY, EV_DELETE);
		set_filter(poller, ident, HANGUP_ONLY, EV_ADD);
	}
	return ready->events;
}

int nu_poller_wait(struct fd poller, int64_t deadline, const sigset_t *mask, struct ready *ready,
                   int capacity)
{
	struct kevent events[MAX_READY];
	struct timespec timeout;
	int queue = nu_fd_check(poller), count = 0;

	if (queue < 0)
		return queue;
	/* The mask need not change atomically: EVFILT_SIGNAL counts a signal that was handled. */
	if (mask)
		pthread_sigmask(SIG_SETMASK, mask, NULL);
	int n = kevent(queue, NULL, 0, events, capacity, deadline_timespec(deadline, &timeout));

	if (n < 0)
		return errno == EINTR ? 0 : -errno;
	for (int i = 0; i < n; i++)
		count += translate(queue, &events[i], &ready[count]);
	return count;
}
