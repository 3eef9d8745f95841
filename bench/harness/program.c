/* program.c: starts programs with their output in a log, which is shown only if they fail. */
#include "program.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "children.h"
#include "common/clock.h"
#include "common/log.h"
#include "fatal.h"
#include "scratch.h"

static void become(const struct passwd *user)
{
	if (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0 ||
	    chdir("/") != 0)
		fatal_errno("cannot become %s", user->pw_name);
}

static _Noreturn void execute(const struct program *program, int log)
{
	int input = open(program->input ? program->input : "/dev/null", O_RDONLY | O_CLOEXEC);

	if (input < 0 || dup2(input, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0)
		fatal_errno("cannot redirect %s", program->argv[0]);
	/* In a group of its own it is spared Ctrl-C, so the parent can stop things in order. */
	setpgid(0, 0);
	signal(program->stop_signal, SIG_DFL); /* in case the benchmark was told to ignore it */
	if (program->user) {
		become(program->user);
		children_bind_to_parent(program->stop_signal);
	}
	execvp(program->argv[0], (char *const *)program->argv);
	fatal_errno("%s", program->argv[0]);
}

/* Return: its pid. @log gets a file of what it prints, which the caller closes. */
static pid_t launch(const struct program *program, int *log)
{
	char path[PATH_MAX];

	scratch_path(path, "log");
	*log = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	if (*log < 0)
		fatal_errno("%s", path);

	pid_t pid = children_fork(program->stop_signal);
	if (pid == 0)
		execute(program, *log);
	return pid;
}

static char *read_log(int log)
{
	static char text[16384];
	ssize_t length = pread(log, text, sizeof text - 1, 0);

	text[length < 0 ? 0 : length] = '\0';
	return text;
}

static void show_log(const struct program *program, const char *what_happened, int log)
{
	log_line("%s %s:", program->argv[0], what_happened);
	for (char *line = strtok(read_log(log), "\n"); line; line = strtok(NULL, "\n"))
		log_line("  %s", line);
}

const char *program_start(const struct program *program, const char *ready)
{
	int64_t deadline = now() + STUCK_AFTER;
	int log;
	pid_t pid = launch(program, &log);

	while (children_status(pid) < 0 && now() < deadline) {
		const char *found = strstr(read_log(log), ready);

		if (found && strchr(found, '\n')) {
			close(log);
			return found + strlen(ready);
		}
		children_sleep(2 * MILLISECOND);
	}
	show_log(program, "did not start", log);
	close(log);
	return NULL;
}

bool program_run(const struct program *program)
{
	int64_t deadline = now() + STUCK_AFTER;
	int log, status;
	pid_t pid = launch(program, &log);

	while ((status = children_status(pid)) < 0 && now() < deadline)
		children_sleep(2 * MILLISECOND);
	children_stop();
	if (status != EXIT_SUCCESS)
		show_log(program, "failed", log);
	close(log);
	return status == EXIT_SUCCESS;
}
