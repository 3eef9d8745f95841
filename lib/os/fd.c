/* fd.c: adopting, checking and closing the library's own fds. */
#include "os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/atomics.h"
#include "os/brand.h"
#include "os/cancel.h"

static shared32 serial; /* of the brand that new fds get; relaxed, since it orders nothing */

void nu_fd_new_brand(void)
{
	FETCH_ADD(serial, 1, relaxed);
}

static int duplicate(int number, int lowest)
{
	number = fcntl(number, F_DUPFD_CLOEXEC, lowest);
	/* EINVAL means that the process's limit is no higher than @lowest. */
	return number >= 0 ? number : errno == EINVAL ? -EMFILE : -errno;
}

static void close_number(int number)
{
	DEFER_CANCELLATION();

	close(number);
}

int nu_fd_adopt(struct fd *fd, int number)
{
	if (number >= 0 && number < FIRST_OWN_FD) {
		int low = number;

		number = duplicate(low, FIRST_OWN_FD);
		close_number(low);
	}
	if (number < 0)
		return number;
	*fd = (struct fd){number, nu_brand_set(number, LOAD(serial, relaxed))};
	return 0;
}

/* The brand is on the open file, so the copy has it already. */
int nu_fd_copy(struct fd *copy, struct fd original)
{
	int number = nu_fd_check(original);

	if (number >= 0)
		number = duplicate(number, FIRST_OWN_FD);
	if (number < 0)
		return number;
	*copy = (struct fd){number, original.brand};
	return 0;
}

int nu_fd_check(struct fd fd)
{
	return fd_exists(fd) && nu_brand_of(fd.number) == fd.brand ? fd.number : -EBADF;
}

void nu_fd_close(struct fd *fd)
{
	if (nu_fd_check(*fd) >= 0)
		close_number(fd->number);
	*fd = NO_FD;
}

/* Fills whichever of 0, 1 and 2 are closed with copies of @filler, and returns a bit for each. */
static unsigned plug_standard_fds(struct fd filler)
{
	unsigned plugged = 0;
	int number;

	while ((number = duplicate(filler.number, 0)) >= 0 && number < FIRST_OWN_FD)
		plugged |= 1u << number;
	if (number >= 0)
		close_number(number);
	return plugged;
}

/* The directory serves as the plug: it is open for reading only, so a write to it fails. */
int nu_fd_open_at(struct fd *fd, struct fd directory, const char *name, int flags)
{
	DEFER_CANCELLATION();
	unsigned plugged = plug_standard_fds(directory);
	int number = openat(directory.number, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	int error = nu_fd_adopt(fd, number < 0 ? -errno : number);

	for (number = 0; number < FIRST_OWN_FD; number++)
		if (plugged & 1u << number)
			close(number);
	return error;
}
