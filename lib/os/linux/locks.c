/* locks.c: locks.h for Linux, whose private locks are its open file description locks. */
#include "os/locks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/fork.h"
#include "os/linux/file_system.h"
#include "os/signals.h"

/* For a lease that is broken. It is ignored by default, and a needless one does no harm. */
#define LEASE_SIGNAL SIGWINCH

int nu_locks_reopen(int fd)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* A mapping is the better anchor, because a host that closes all its fds does not drop it. */
static void trade_for_mapping(struct anchor *anchor)
{
	void *mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, anchor->fd.number, 0);

	if (mapping == MAP_FAILED)
		return;
	if (madvise(mapping, 1, MADV_DONTFORK)) {
		munmap(mapping, 1);
		return;
	}
	anchor->mapping = mapping;
	nu_fd_close(&anchor->fd);
}

int nu_locks_take_private(struct flock *range, struct anchor *anchor)
{
	uint32_t file_system = file_system_of(anchor->fd.number);

	/* A FUSE server that keeps the locks itself may never let go of this kind. */
	if (file_system_is_fuse(file_system))
		return -ENOTSUP;
	if (fcntl(anchor->fd.number, F_OFD_SETLK, range))
		return -errno;
	if (file_system_maps_own_files(file_system))
		trade_for_mapping(anchor);
	return 0;
}

int nu_locks_find(int fd, struct flock *range)
{
	return fcntl(fd, F_OFD_GETLK, range) ? -errno : 0;
}

bool nu_locks_outlast_fds(int fd)
{
	return file_system_maps_own_files(file_system_of(fd));
}

/*
 * Takes the signal that a broken lease on @fd has left. If the signal turns out to be the host's,
 * it is sent again, to this thread and to the process, since the C library does not say which it
 * was meant for.
 */
static void absorb_lease_signal(int fd)
{
	siginfo_t info;
	sigset_t set;

	if (sigpending(&set) || !sigismember(&set, LEASE_SIGNAL))
		return;
	sigemptyset(&set);
	sigaddset(&set, LEASE_SIGNAL);
	if (sigtimedwait(&set, &info, &(struct timespec){0}) == LEASE_SIGNAL &&
	    (info.si_code != POLL_MSG || info.si_fd != fd)) {
		raise(LEASE_SIGNAL);
		kill(getpid(), LEASE_SIGNAL);
	}
}

/*
 * An opener that meets the lease has the kernel signal us, by default fatally. So the signal is
 * aimed at this thread, which has it blocked.
 */
int nu_locks_has_writers(int fd)
{
	struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = nu_signals_thread()};
	int brand = fcntl(fd, F_GETSIG), writers_or_error = 0;

	nu_fork_lock();
	if (fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, LEASE_SIGNAL) ||
	    fcntl(fd, F_SETLEASE, F_RDLCK)) {
		writers_or_error = errno == EAGAIN ? 1 : -errno;
	} else {
		fcntl(fd, F_SETLEASE, F_UNLCK);
		absorb_lease_signal(fd);
	}
	fcntl(fd, F_SETSIG, brand);
	nu_fork_unlock();
	return writers_or_error;
}

void nu_locks_mark(int fd, off_t byte, bool held)
{
	struct flock range = {.l_type = held ? F_RDLCK : F_UNLCK,
	                      .l_whence = SEEK_SET,
	                      .l_start = byte,
	                      .l_len = 1};

	fcntl(fd, F_OFD_SETLK, &range);
}
