/* fds.c: file descriptors, with the retries after a signal. */
#include "fds.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "expect.h"

#define COUNTED_FDS 2048

static int itself(int fd)
{
	return fd;
}

int (*heard_through)(int fd) = itself;

static bool poll_one(int fd, int milliseconds)
{
	struct pollfd entry = {.fd = heard_through(fd), .events = POLLIN};

	while (poll(&entry, 1, milliseconds) < 0)
		EXPECT_EQ(errno, EINTR);
	OK(entry.revents & ~POLLIN);
	return entry.revents;
}

bool readable(int fd)
{
	return poll_one(fd, 0);
}

void await_readable(int fd)
{
	EXPECT(poll_one(fd, -1));
}

bool read_from_pipe(int fd, void *data, size_t size)
{
	ssize_t got;

	while ((got = read(fd, data, size)) < 0)
		EXPECT_EQ(errno, EINTR);
	return (size_t)got == size;
}

int count_fds(void)
{
	int count = 0;

	for (int fd = 0; fd < COUNTED_FDS; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

void need_fds(unsigned count)
{
	struct rlimit limit;

	OK(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = count;
	if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
		skip("the hard limit on fds is too low");
}

void use_up_fds(void)
{
	while (open("/dev/null", O_RDONLY) >= 0)
		continue;
	EXPECT_EQ(errno, EMFILE);
}

void close_all_fds(void)
{
	for (int fd = STDERR_FILENO + 1; fd < ALL_FDS; fd++)
		close(fd);
}
