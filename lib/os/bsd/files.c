/* files.c: files.h for macOS and the BSDs, but for the calls on storage, which are in reserve.c. */
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/deadline.h"
#include "os/fork.h"

/* Shared-memory objects take no POSIX locks here, so it has to be a regular file. */
int nu_files_make_unnamed(void)
{
	const char *directory = getenv("TMPDIR");
	char path[PATH_MAX];

	if (snprintf(path, sizeof path, "%s/nudge.XXXXXX", directory ? directory : "/tmp") >=
	    (int)sizeof path)
		return -ENAMETOOLONG;
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return -errno;
	unlink(path);
	return fd;
}

int nu_files_make_fifo(int directory, const char *name)
{
#ifdef __APPLE__
	/* By the path that the directory has now, since mkfifoat() needs macOS 13. */
	char parent[MAXPATHLEN], path[MAXPATHLEN];

	if (fcntl(directory, F_GETPATH, parent) < 0)
		return -errno;
	if (snprintf(path, sizeof path, "%s/%s", parent, name) >= (int)sizeof path)
		return -ENAMETOOLONG;
	return mkfifo(path, 0600) ? -errno : 0;
#else
	return mkfifoat(directory, name, 0600) ? -errno : 0;
#endif
}

int nu_files_make_eventfd(void)
{
	return -ENOTSUP;
}

/* macOS has no pipe2(), so forks are held off until the ends are close-on-exec. */
int nu_files_make_pipe(int ends[2])
{
	nu_fork_lock();
	int error = pipe(ends) ? -errno : 0;

	for (int i = 0; !error && i < 2; i++) {
		fcntl(ends[i], F_SETFD, FD_CLOEXEC);
		fcntl(ends[i], F_SETFL, O_NONBLOCK);
	}
	nu_fork_unlock();
	return error;
}

int nu_files_borrow_fifo(pid_t pid, int fd, uint32_t inode)
{
	(void)pid, (void)fd, (void)inode;
	return -ENOENT;
}

bool nu_files_is_remote(int fd)
{
#ifdef __NetBSD__
	struct statvfs system;

	return !fstatvfs(fd, &system) && !(system.f_flag & ST_LOCAL);
#else
	struct statfs system;

	return !fstatfs(fd, &system) && !(system.f_flags & MNT_LOCAL);
#endif
}

int nu_files_poll(struct pollfd *fd, int64_t deadline)
{
#ifdef __APPLE__
	return poll(fd, 1, deadline_milliseconds(deadline));
#else
	struct timespec timeout;

	return ppoll(fd, 1, deadline_timespec(deadline, &timeout), NULL);
#endif
}
