/*
 * libkqueue.c: keeps the library away from what libkqueue cannot imitate.
 *
 * Its EVFILT_PROC hears only of children, and fails once the caller has waited for one. Here that
 * filter is refused instead, so watches fall back on probing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>

#include <sys/event.h>

static __typeof__(kevent) *real_kevent;

__attribute__((constructor)) static void find_real_kevent(void)
{
	real_kevent = (__typeof__(kevent) *)dlsym(RTLD_NEXT, "kevent");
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
