/* system.c: clocks, fds, files and users, as the tests need them. */
#include "harness.h"

#include <dirent.h>
#include <grp.h>
#include <poll.h>
#include <sys/resource.h>
#include <time.h>

#define SECOND (1000 * MS)

int64_t now(void)
{
	struct timespec time;

	OK(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

void nap(int64_t nanoseconds)
{
	struct timespec left = {nanoseconds / SECOND, nanoseconds % SECOND};

	while (nanosleep(&left, &left) != 0)
		EXPECT_EQ(errno, EINTR);
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (*seed >> 33) % bound;
}

static bool poll_one(int fd, int milliseconds)
{
	struct pollfd entry = {.fd = fd, .events = POLLIN};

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

int count_fds(void)
{
	int count = 0;

	for (int fd = 0; fd < 2048; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int count_files(const char *directory)
{
	DIR *entries = opendir(directory);
	int count = -2; /* "." and ".." */

	EXPECT(entries);
	while (readdir(entries))
		count++;
	closedir(entries);
	return count;
}

void write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	EXPECT_EQ(write(fd, data, size), size);
	OK(close(fd));
}

void handle_signal(int signal, void (*handler)(int))
{
	OK(sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL));
}

void ignore_signal(int signal)
{
	(void)signal;
}

void need_fds(unsigned count)
{
	struct rlimit limit;

	OK(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = count;
	if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
		skip("the hard limit on fds is too low");
}

void need_root(void)
{
	if (geteuid() != 0)
		skip("needs root");
}

void become_user(uid_t user, gid_t group)
{
	if (setgroups(1, &group) != 0 || setgid(user) != 0 || setuid(user) != 0)
		skip("cannot change user");
}
