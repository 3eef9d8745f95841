/*
 * torn_activity.c: a reader gets a whole profile, while its writer is busy, and after that has
 * stopped or died in the midst of a write. A page that it may not write to halts it there.
 */
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/activity.h"

enum {
	WRITES = 1000000
};

static void require(bool truth, const char *what)
{
	if (!truth) {
		printf("not true: %s\n", what);
		exit(EXIT_FAILURE);
	}
}

static void write_filled(struct activity *activity, int byte)
{
	struct profile profile;

	activity_write(activity, memset(&profile, byte, sizeof profile));
}

/* Returns the byte that fills it, or -1 if it is torn. */
static int read_filled(const struct activity *activity)
{
	struct profile profile;
	const unsigned char *bytes = (const unsigned char *)&profile;

	activity_read(activity, &profile);
	return memcmp(bytes, bytes + 1, sizeof profile - 1) == 0 ? *bytes : -1;
}

static void read_beside_a_busy_writer(struct activity *activity)
{
	pid_t writer = fork();

	require(writer >= 0, "fork() works");
	if (writer == 0) {
		for (int i = 0; i < WRITES; i++)
			write_filled(activity, i % 251);
		_exit(EXIT_SUCCESS);
	}
	while (waitpid(writer, NULL, WNOHANG) == 0)
		for (int i = 0; i < 1000; i++)
			require(read_filled(activity) >= 0, "it is whole during the writes");
}

static void halt(int number)
{
	(void)number;
	raise(SIGSTOP);
	_exit(EXIT_FAILURE);
}

static void read_after_a_halted_writer(struct activity *activity, char *page, size_t size)
{
	int status;

	do
		write_filled(activity, 'a');
	while (activity->version % 2 != 0);

	pid_t writer = fork();

	require(writer >= 0, "fork() works");
	if (writer == 0) {
		signal(SIGSEGV, halt);
		signal(SIGBUS, halt);
		mprotect(page, size, PROT_READ);
		write_filled(activity, 'b');
		_exit(EXIT_SUCCESS);
	}
	require(waitpid(writer, &status, WUNTRACED) == writer && WIFSTOPPED(status), "it halts");

	int while_stopped = read_filled(activity);

	kill(writer, SIGKILL);
	waitpid(writer, NULL, 0);
	require(while_stopped == 'a' && read_filled(activity) == 'a', "the last whole one stays");
	write_filled(activity, 'c');
	require(read_filled(activity) == 'c', "the next writer carries on");
}

int main(void)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	require(pages != MAP_FAILED, "mmap() works");

	/* The second page starts within the second copy. */
	size_t before = offsetof(struct activity, profiles[1]) + sizeof(struct profile) / 2;
	struct activity *activity =
		(struct activity *)(pages + size - before + before % _Alignof(struct activity));

	read_beside_a_busy_writer(activity);
	read_after_a_halted_writer(activity, pages + size, size);
	return EXIT_SUCCESS;
}
