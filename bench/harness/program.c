/* program.c: starts programs with their output in a log, which is shown only if they fail. */
#include "program.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "children.h"
#include "clock.h"

static char scratch[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	remove(path);
	return 0;
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_scratch(void)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || !*parent)
		parent = "/tmp";
	snprintf(scratch, sizeof scratch, "%s/nudge-bench.XXXXXX", parent);
	if (!mkdtemp(scratch))
		err(EXIT_FAILURE, "cannot make a directory in %s", parent);
	at_end(remove_scratch);
	chmod(scratch, 0711); /* lets a program that runs as another user reach its own files */
}

void scratch_path(char path[PATH_MAX], const char *name)
{
	if (!*scratch)
		make_scratch();
	snprintf(path, PATH_MAX, "%s/%s", scratch, name);
}

void write_file(const char *path, const char *format, ...)
{
	FILE *file = fopen(path, "w");
	va_list arguments;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	if (fclose(file) != 0)
		err(EXIT_FAILURE, "%s", path);
}

static void become(const struct passwd *user)
{
	if (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0 ||
	    chdir("/") != 0)
		err(EXIT_FAILURE, "cannot become %s", user->pw_name);
}

static _Noreturn void execute(const struct program *program, int log)
{
	int input = open(program->input ? program->input : "/dev/null", O_RDONLY | O_CLOEXEC);

	if (input < 0 || dup2(input, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0)
		err(EXIT_FAILURE, "cannot redirect %s", program->argv[0]);
	setpgid(0, 0); /* Ctrl-C reaches the parent alone, which stops things in order */
	signal(program->stop_signal, SIG_DFL);
	if (program->user) {
		become(program->user);
		child_bind_to_parent(program->stop_signal);
	}
	execvp(program->argv[0], (char *const *)program->argv);
	err(EXIT_FAILURE, "%s", program->argv[0]);
}

/* Return: its pid. @log gets a file of what it prints, which the caller closes. */
static pid_t launch(const struct program *program, int *log)
{
	char path[PATH_MAX];

	scratch_path(path, "log");
	*log = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	if (*log < 0)
		err(EXIT_FAILURE, "%s", path);

	pid_t pid = child_fork(program->stop_signal);
	if (pid == 0)
		execute(program, *log);
	return pid;
}

static const char *read_log(int log)
{
	static char text[16384];
	ssize_t length = pread(log, text, sizeof text - 1, 0);

	text[length < 0 ? 0 : length] = '\0';
	return text;
}

const char *program_start(const struct program *program, const char *ready)
{
	int64_t deadline = now() + PATIENCE;
	int log;
	pid_t pid = launch(program, &log);

	while (child_status(pid) < 0 && now() < deadline) {
		const char *found = strstr(read_log(log), ready);

		if (found && strchr(found, '\n')) {
			close(log);
			return found + strlen(ready);
		}
		nap(2 * MILLISECOND);
	}
	warnx("%s did not start:\n%s", program->argv[0], read_log(log));
	close(log);
	return NULL;
}

bool program_run(const struct program *program)
{
	int64_t deadline = now() + PATIENCE;
	int log, status;
	pid_t pid = launch(program, &log);

	while ((status = child_status(pid)) < 0 && now() < deadline)
		nap(2 * MILLISECOND);
	children_stop();
	if (status != EXIT_SUCCESS)
		warnx("%s failed:\n%s", program->argv[0], read_log(log));
	close(log);
	return status == EXIT_SUCCESS;
}
