/* locks.c: locks.h for macOS and the BSDs, where lifelines are all POSIX locks. */
#include "os/locks.h"

#include <errno.h>

int nu_locks_reopen(int fd)
{
	(void)fd;
	return -ENOTSUP;
}

int nu_locks_take_private(struct flock *range, struct anchor *anchor)
{
	(void)range, (void)anchor;
	return -ENOTSUP;
}

int nu_locks_find(int fd, struct flock *range)
{
	return fcntl(fd, F_GETLK, range) ? -errno : 0;
}

bool nu_locks_outlast_fds(int fd)
{
	(void)fd;
	return true;
}

int nu_locks_has_writers(int fd)
{
	(void)fd;
	return -ENOTSUP;
}

void nu_locks_mark(int fd, off_t byte, bool held)
{
	(void)fd, (void)byte, (void)held;
}
