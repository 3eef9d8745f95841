/*
 * job-server.c: a pre-forking server that factorises its arguments, each in whichever worker is
 * free, and prints the replies. Zero crashes a worker, to show what becomes of such a job.
 */
#include <nudge_jobs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "must.h"

#define WORKERS 4
#define MAX_ATTEMPTS 2
#define CHILD_ENDED NUDGE_REASON(0)

static struct nudge_bus *bus;
static nudge_id server;

static void factorise(const char *text, char *reply, size_t room)
{
	unsigned long long rest = strtoull(text, NULL, 10);

	if (!*text || text[strspn(text, "0123456789")] || strlen(text) > 15) {
		snprintf(reply, room, " not a number of up to 15 digits");
		return;
	}
	if (rest == 0)
		raise(SIGKILL);
	for (unsigned long long factor = 2; rest > 1; factor++) {
		if (factor > rest / factor)
			factor = rest;
		for (; rest % factor == 0; rest /= factor)
			snprintf(reply + strlen(reply), room - strlen(reply), " %llu", factor);
	}
}

static _Noreturn void work(void)
{
	struct nudge_member *me;
	struct nudge_job job;
	uint64_t reasons;

	must(nudge_join(bus, NULL, &me));
	must(nudge_job_serve(me, "factorise"));
	for (;;) {
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		if (must(nudge_job_take(me, &job))) {
			char reply[256] = "";

			if (job.attempts > MAX_ATTEMPTS)
				snprintf(reply, sizeof reply, " set aside after %d crashes",
				         MAX_ATTEMPTS);
			else
				factorise(job.data, reply, sizeof reply);
			/* The reply comes first, so a crash in between can only repeat it. */
			must(nudge_tell(me, job.sender, reply, strlen(reply), job.tag,
			                NUDGE_FOREVER));
			must(nudge_job_done(me, &job));
		}
	}
}

static pid_t start_worker(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid == 0)
		work();
	return pid;
}

static void on_child(int signal)
{
	nudge_send(bus, server, CHILD_ENDED);
}

int main(int argc, char **argv)
{
	struct nudge_member_options options = NUDGE_MEMBER_OPTIONS_INIT;
	struct nudge_member *me;
	struct nudge_message reply;
	pid_t workers[WORKERS] = {0};
	uint64_t reasons;

	must(nudge_bus_create(NULL, &bus));
	options.flags = NUDGE_MEMBER_TELLABLE;
	must(nudge_join(bus, &options, &me));
	server = nudge_self(me);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART},
	          NULL);
	for (int i = 1; i < argc; i++) /* the jobs wait until there is a worker */
		must(nudge_job_put(me, "factorise", argv[i], strlen(argv[i]), i, 0));
	for (int unanswered = argc - 1; unanswered > 0;) {
		for (int i = 0; i < WORKERS; i++)
			if (!workers[i] || waitpid(workers[i], NULL, WNOHANG) > 0)
				workers[i] = start_worker();
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		while (must(nudge_receive(me, &reply)))
			if (argv[reply.tag]) { /* or it is a repeat */
				printf("%s:%s\n", argv[reply.tag], (const char *)reply.data);
				argv[reply.tag] = NULL;
				unanswered--;
			}
	}
	for (int i = 0; i < WORKERS && workers[i]; i++)
		if (kill(workers[i], SIGKILL) == 0) /* a worker has nothing to save */
			waitpid(workers[i], NULL, 0);
	nudge_leave(me);
	return 0;
}
