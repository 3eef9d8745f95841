/* fds.c: the standard descriptors, the limit on open files, and closing each only once. */
#include "common/fds.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each stand-in is open the wrong way, so using it fails as using the closed fd would have. */
void occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			err(EXIT_FAILURE, "fd %d is closed, and /dev/null cannot take its place",
			    fd);
}

void raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;

	rlim_t before = limit.rlim_cur;

	/* macOS calls its hard limit infinite but refuses that as a soft one, so try less. */
	limit.rlim_cur = limit.rlim_max;
	while (limit.rlim_cur > before && setrlimit(RLIMIT_NOFILE, &limit) < 0)
		limit.rlim_cur /= 2;
}

int make_nonblocking(int fd)
{
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	return fd;
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
