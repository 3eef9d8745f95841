/* locks.c: locks.h for Linux, whose private locks are its open file description locks. */
#include "os/locks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "os/linux/file_system.h"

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
