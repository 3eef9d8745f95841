/*
 * brand.c: brand.h for Linux.
 *
 * All eventfds and epoll sets share one inode, so fstat() cannot tell them apart. The brand is the
 * number that F_SETSIG keeps with an open file, which does nothing unless the file has O_ASYNC.
 */
#include "os/brand.h"

#include <errno.h>
#include <fcntl.h>

int nu_brand_set(int fd, uint32_t serial)
{
	const uint32_t brands = 61; /* F_SETSIG takes up to 64, and the host's files have 0 */
	int brand = (int)(serial % brands) + 1;

	return fcntl(fd, F_SETSIG, brand) ? nu_brand_of(fd) : brand;
}

int nu_brand_of(int fd)
{
	int brand = fcntl(fd, F_GETSIG);

	return brand < 0 ? -errno : brand;
}
