/* work.c: the command work, which runs a program for each job, with the job as its input. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nudge_jobs.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "common/log.h"
#include "output.h"
#include "session.h"

#define DEFAULT_ATTEMPTS 3

extern char **environ;

static void set_number(const char *name, uint64_t number)
{
	char text[24];

	snprintf(text, sizeof text, "%" PRIu64, number);
	setenv(name, text, 1);
}

/* A file, since a program that does not read a pipe would hold us up or send us SIGPIPE. */
static FILE *as_file(const struct nudge_job *job)
{
	FILE *file = tmpfile();

	if (!file ||
	    (fwrite(job->data, 1, job->size, file) == job->size && fseek(file, 0, SEEK_SET) == 0 &&
	     fcntl(fileno(file), F_SETFD, FD_CLOEXEC) == 0))
		return file;
	fclose(file);
	return NULL;
}

/* Returns the program's wait status; or -1, having explained why it could not be run. */
static int run_program(char **argv, const struct nudge_job *job)
{
	posix_spawn_file_actions_t actions;
	FILE *input = as_file(job);
	int status = -1;
	pid_t pid;

	if (!input)
		return complain(-1, "cannot write a job to a temporary file: %s", strerror(errno));
	set_number("NUDGE_JOB_TAG", job->tag);
	set_number("NUDGE_JOB_ATTEMPTS", job->attempts);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
	int error = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	fclose(input);
	if (error)
		return complain(-1, "cannot run %s: %s", argv[0], strerror(error));
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return complain(-1, "cannot wait for %s: %s", argv[0], strerror(errno));
	return status;
}

/* Returns 1 if the job has left its queue, 0 if it is back there, or -1 after an explanation. */
static int settle(const struct request *request, const char *aside, struct nudge_member *me,
                  const struct nudge_job *job)
{
	uint64_t most =
		request->given[OPT_ATTEMPTS] ? request->value[OPT_ATTEMPTS] : DEFAULT_ATTEMPTS;
	int status = 0, error = 0;

	if (job->attempts <= most)
		status = run_program(request->operands + 1, job);
	else if (aside)
		error = nudge_job_put(me, aside, job->data, job->size, job->tag, 0);
	if (status < 0)
		return -1;
	if (error)
		return complain(-1, "cannot set job %" PRIu64 " aside on %s: %s", job->position,
		                aside, nudge_strerror(error));
	if (job->attempts > most)
		log_line("job %" PRIu64 " is %s after %" PRIu32 " attempts: %s", job->position,
		         aside ? "set aside" : "dropped", job->attempts - 1,
		         (const char *)job->data);
	else if (status)
		log_line("job %" PRIu64 " failed with %s %d at attempt %" PRIu32, job->position,
		         WIFEXITED(status) ? "status" : "signal",
		         WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), job->attempts);
	error = status ? nudge_job_give_back(me, job) : nudge_job_done(me, job);
	return error ? -bus_failure("work on", request->path, error) : !status;
}

/* A job that has had its attempts goes on the queue @aside, or with NULL is dropped. */
static int work(const struct request *request, const char *aside, struct nudge_member *me)
{
	uint64_t wanted = request->value[OPT_COUNT], count = 0;
	int64_t deadline = deadline_of(request, NUDGE_FOREVER);
	struct nudge_job job;

	do {
		if (session_check() != EXIT_SUCCESS)
			return EXIT_FAILURE;
		int result = nudge_job_take(me, &job);

		if (result < 0)
			return bus_failure("work on", request->path, result);
		if (result > 0 && (result = settle(request, aside, me, &job)) < 0)
			return EXIT_FAILURE;
		if (result > 0 && ++count == wanted)
			return EXIT_SUCCESS;
	} while (session_wait(deadline));
	return session_outcome(count, wanted, "jobs");
}

int run_work(const struct request *request)
{
	const char *queue = request->operands[0], *aside = request->given[OPT_SET_ASIDE];
	char failed[NUDGE_MAX_NAME + 1];

	if (check_queue(queue) != EXIT_SUCCESS)
		return EXIT_USAGE;
	if (aside && request->given[OPT_DROP])
		return complain(EXIT_USAGE, "give --set-aside or --drop, not both");
	if (!aside && !request->given[OPT_DROP]) {
		if (snprintf(failed, sizeof failed, "%s.failed", queue) >= (int)sizeof failed)
			return complain(EXIT_USAGE,
			                "%s.failed is too long a name: give --set-aside", queue);
		aside = failed;
	}
	if (aside && strcmp(aside, queue) == 0)
		return complain(EXIT_USAGE, "--set-aside needs another queue than %s", queue);
	struct nudge_member *me =
		session_open(request->path) ? session_join(request->given[OPT_NAME], 0) : NULL;

	if (!me)
		return EXIT_FAILURE;
	int error = nudge_job_serve(me, queue);

	if (error < 0)
		return bus_failure("work on", request->path, error);
	log_line("working on %s as member %" PRIu64, queue, nudge_self(me));
	return work(request, aside, me);
}
