/*
 * brand.c: brand.h for macOS and the BSDs.
 *
 * Nothing can be attached to an open file here, so the brand is a digest of which file it is.
 */
#include "os/brand.h"

#include <errno.h>
#include <sys/stat.h>

int nu_brand_set(int fd, uint32_t serial)
{
	(void)serial;
	return nu_brand_of(fd);
}

int nu_brand_of(int fd)
{
	const uint64_t mix = UINT64_C(0x9e3779b97f4a7c15);
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	uint64_t digest = ((uint64_t)status.st_dev * mix + status.st_ino) * mix;

	/* The top 31 bits are the best mixed, and cannot be taken for a negative errno. */
	return (int)((digest + (status.st_mode & S_IFMT)) * mix >> 33);
}
