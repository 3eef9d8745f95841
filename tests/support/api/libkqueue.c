/*
 * libkqueue.c: makes up for what libkqueue cannot imitate.
 *
 * Its EVFILT_PROC hears only of children, and fails once the caller has waited for one. Here that
 * filter is refused instead, so watches fall back on probing.
 *
 * Its kqueue is the end of a pipe, which cannot be polled for events. Those are in an epoll set
 * that it makes first, so that set is noted, and polled in the kqueue's place.
 */
#include <dlfcn.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <sys/event.h>

#include "support/fds.h"
#include "support/units.h"

static __typeof__(kevent) *real_kevent;
static __typeof__(kqueue) *real_kqueue;
static __typeof__(epoll_create1) *real_epoll_create1;

/* By a kqueue's number. The inode tells whether that number is still the kqueue's. */
static struct {
	ino_t inode;
	int set;
} queues[8192];
static _Thread_local int first_set;

static ino_t inode_of(int fd)
{
	struct stat status;

	return fd < 0 || fd >= (int)COUNT(queues) || fstat(fd, &status) ? 0 : status.st_ino;
}

int epoll_create1(int flags)
{
	int set = real_epoll_create1(flags);

	if (first_set < 0)
		first_set = set;
	return set;
}

int kqueue(void)
{
	first_set = -1;

	int queue = real_kqueue();
	ino_t inode = inode_of(queue);

	if (inode) {
		queues[queue].inode = inode;
		queues[queue].set = first_set;
	}
	return queue;
}

static int set_behind(int fd)
{
	ino_t inode = inode_of(fd);

	return inode && inode == queues[fd].inode ? queues[fd].set : fd;
}

__attribute__((constructor)) static void step_in(void)
{
	real_kevent = (__typeof__(kevent) *)dlsym(RTLD_NEXT, "kevent");
	real_kqueue = (__typeof__(kqueue) *)dlsym(RTLD_NEXT, "kqueue");
	real_epoll_create1 = (__typeof__(epoll_create1) *)dlsym(RTLD_NEXT, "epoll_create1");
	heard_through = set_behind;
}

int kevent(int kq, const struct kevent *changelist, int nchanges, struct kevent *eventlist,
           int nevents, const struct timespec *timeout)
{
	if (nchanges && changelist->filter == EVFILT_PROC) {
		errno = ENOTSUP;
		return -1;
	}
	return real_kevent(kq, changelist, nchanges, eventlist, nevents, timeout);
}
