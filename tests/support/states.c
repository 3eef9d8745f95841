/* states.c: reads /proc on Linux, and asks ps elsewhere. */
#include "states.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "clock.h"
#include "expect.h"

static enum process_state state_for(char letter)
{
	if (letter == 'Z' || letter == 'X')
		return ENDED;
	return letter == 'S' || letter == 'I' ? ASLEEP : BUSY;
}

#ifdef __linux__
/* It reads under task/, since qemu-user makes up the caller's own /proc/PID/stat. */
enum process_state state_of(pid_t process)
{
	char path[64], line[128];

	snprintf(path, sizeof path, "/proc/%d/task/%d/stat", (int)process, (int)process);

	int fd = open(path, O_RDONLY);
	ssize_t size = fd < 0 ? -1 : read(fd, line, sizeof line);

	if (fd >= 0)
		close(fd);
	if (size < 0) {
		EXPECT(errno == ENOENT || errno == ESRCH);
		return ENDED;
	}

	/* The line reads "PID (NAME) STATE ...", and a name may hold any character. */
	const char *name_end = memrchr(line, ')', size);

	EXPECT(name_end);
	return state_for(name_end[2]);
}

static bool others_are_asleep(pid_t process)
{
	pid_t caller = (pid_t)syscall(SYS_gettid);
	bool asleep = true;
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task", (int)process);

	DIR *threads = opendir(path);

	EXPECT(threads);
	for (const struct dirent *entry; asleep && (entry = readdir(threads));) {
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

		asleep = thread == 0 || thread == caller || state_of(thread) != BUSY;
	}
	closedir(threads);
	return asleep;
}

void await_threads_asleep(pid_t process)
{
	POLL_UNTIL(others_are_asleep(process));
}

long status_field(pid_t process, const char *label)
{
	char path[64], line[256];
	long value = -1;

	snprintf(path, sizeof path, "/proc/%d/status", (int)process);

	FILE *file = fopen(path, "r");

	EXPECT(file);
	while (fgets(line, sizeof line, file))
		if (strncmp(line, label, strlen(label)) == 0)
			value = strtol(line + strlen(label), NULL, 10);
	fclose(file);
	EXPECT(value >= 0);
	return value;
}
#else
enum process_state state_of(pid_t process)
{
	char command[64], letter = 0;

	snprintf(command, sizeof command, "ps -o state= -p %d", (int)process);

	FILE *output = popen(command, "r");

	EXPECT(output && fscanf(output, " %c", &letter) == 1);
	pclose(output);
	return state_for(letter);
}

/*
 * These systems have no common way to show one thread. A thread that is slower than this makes
 * its test easier, but cannot fail it.
 */
void await_threads_asleep(pid_t process)
{
	(void)process;
	let_time_pass(20 * MS);
}
#endif

void await_process_asleep(pid_t process)
{
	enum process_state state;

	POLL_UNTIL((state = state_of(process)) != BUSY);
	if (state == ENDED)
		FAIL("process %d ended where it should have slept", (int)process);
}
