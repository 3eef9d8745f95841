/*
 * reserve.c: the calls of files.h on storage, for macOS and the BSDs.
 *
 * Racing openers all reserve, so the file may be a live bus by the time that a slow one does.
 * No byte that it already has may be written. That rules out posix_fallocate(), which on FreeBSD
 * reads each block and writes it back. NetBSD's file systems refuse that call, and OpenBSD lacks
 * it.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"

/* These systems can add storage only at a file's end. */
int nu_files_fill_holes(int fd, off_t from, off_t to)
{
	(void)fd, (void)from, (void)to;
	return -EOPNOTSUPP;
}

void nu_files_make_hole(int fd, off_t from, off_t to)
{
	(void)fd, (void)from, (void)to;
}

#ifdef __APPLE__
int nu_files_reserve(int fd, off_t from, off_t to)
{
	fstore_t store = {
		.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = to - from};

	/* Some file systems cannot promise space. */
	if (fcntl(fd, F_PREALLOCATE, &store) < 0 && errno != EINVAL && errno != ENOTSUP)
		return -errno;
	return 0;
}
#else
static int append_zeros(int fd, off_t size)
{
	static char zeros[64 * 1024]; /* not const, to keep it out of the library's file */
	struct stat status;
	int error = 0;

	/* A write that failed is no failure if somebody else has finished the file. */
	while (!fstat(fd, &status)) {
		off_t left = size - status.st_size;

		if (left <= 0)
			return 0;
		if (error)
			return error;
		size_t length = left < (off_t)sizeof zeros ? (size_t)left : sizeof zeros;

		if (write(fd, zeros, length) < 0 && errno != EINTR)
			error = -errno;
	}
	return -errno;
}

/* The kernel picks the place of each append. A race leaves a few unused bytes past @to. */
int nu_files_reserve(int fd, off_t from, off_t to)
{
	int flags = fcntl(fd, F_GETFL);

	(void)from;
	if (flags < 0 || fcntl(fd, F_SETFL, flags | O_APPEND) < 0)
		return -errno;
	int error = append_zeros(fd, to);

	fcntl(fd, F_SETFL, flags);
	return error;
}
#endif
