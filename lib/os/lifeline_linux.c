/*
 * lifeline_linux.c: an open-file-description lock, kept alive by a mapping and not by an fd.
 * The mapping is not inherited over fork, and no stray close() can drop it.
 */
#include "os/lifeline.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/fork.h"

static bool same_file(int a, int b)
{
	struct stat x, y;

	return !fstat(a, &x) && !fstat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* A description of our own: one made by dup() would share its locks with the whole family. */
static int reopen(const struct lock_file *file)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/self/fd/%d", file->fd);
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT && file->directory >= 0) {
		fd = openat(file->directory, SEGMENT_FILE, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
		if (fd >= 0 && !same_file(fd, file->fd)) {
			close(fd);
			return -ENOENT;
		}
	}
	return fd < 0 ? -errno : fd;
}

static int lock_and_pin(int fd, uint32_t ticket, void **lifeline)
{
	struct flock range = lifeline_range(ticket, getpid());

	if (fcntl(fd, F_OFD_SETLK, &range))
		return -errno;
	void *pin = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);

	if (pin == MAP_FAILED)
		return -errno;
	if (madvise(pin, 1, MADV_DONTFORK)) {
		int error = -errno;

		munmap(pin, 1);
		return error;
	}
	*lifeline = pin;
	return 0;
}

int nu_lifeline_hold(const struct lock_file *file, uint32_t ticket, void **lifeline)
{
	/* A child forked while the fd is open would keep us looking alive. */
	nu_forks_hold();
	int fd = reopen(file);
	int error = fd < 0 ? fd : lock_and_pin(fd, ticket, lifeline);

	if (fd >= 0)
		close(fd);
	nu_forks_release();
	return error;
}

void nu_lifeline_drop(void *lifeline)
{
	munmap(lifeline, 1);
}

bool nu_lifeline_held(const struct lock_file *file, uint32_t ticket, pid_t pid)
{
	struct flock range = lifeline_range(ticket, pid);

	return fcntl(file->fd, F_OFD_GETLK, &range) || range.l_type != F_UNLCK;
}

void nu_lock_file_close(int fd)
{
	close(fd);
}
