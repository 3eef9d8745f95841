/* files.c: files.h for Linux. */
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/deadline.h"
#include "os/linux/file_system.h"

int nu_files_make_unnamed(void)
{
	int fd = memfd_create("nudge", MFD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int nu_files_make_fifo(int directory, const char *name)
{
	return mkfifoat(directory, name, 0600) ? -errno : 0;
}

int nu_files_make_eventfd(void)
{
	int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int nu_files_make_pipe(int ends[2])
{
	return pipe2(ends, O_NONBLOCK | O_CLOEXEC) ? -errno : 0;
}

/* Writes @text and @number so that they stop at @end, since snprintf() is not async-signal-safe. */
static char *prepend(char *end, const char *text, size_t length, unsigned number)
{
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	while (length)
		*--end = text[--length];
	return end;
}

int nu_files_borrow_fifo(pid_t pid, int fd, uint32_t inode)
{
	char buffer[40] = "";
	char *path = prepend(prepend(buffer + sizeof buffer - 1, "/fd/", 4, fd), "/proc/", 6, pid);
	struct stat status;

	/* Look first: opening whatever else a recycled pid has there could have side effects. */
	if (stat(path, &status) || !S_ISFIFO(status.st_mode) || (uint32_t)status.st_ino != inode)
		return -ENOENT;
	fd = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

bool nu_files_is_remote(int fd)
{
	return file_system_is_remote(file_system_of(fd));
}

/* Not posix_fallocate(), whose emulation writes to the file: it may be a live bus by now. */
int nu_files_fill_holes(int fd, off_t from, off_t to)
{
	while (fallocate(fd, 0, from, to - from))
		if (errno != EINTR)
			return -errno;
	return 0;
}

/* Without fallocate() the file is left as it is: a slow ftruncate() could cut a live bus short. */
int nu_files_reserve(int fd, off_t from, off_t to)
{
	int error = nu_files_fill_holes(fd, from, to);

	return error == -EOPNOTSUPP ? 0 : error;
}

void nu_files_make_hole(int fd, off_t from, off_t to)
{
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, from, to - from);
}

int nu_files_poll(struct pollfd *fd, int64_t deadline)
{
	struct timespec timeout;

	return ppoll(fd, 1, deadline_timespec(deadline, &timeout), NULL);
}
