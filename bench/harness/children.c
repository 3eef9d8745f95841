/*
 * children.c: starts processes and sees to it that they end.
 * Children signal one another, so none is reaped until all have ended: a pid that any of them
 * knows can never pass to a stranger.
 */
#include "children.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "clock.h"
#include "options.h"

#define MAX_CHILDREN 4096
#define MAX_TIDIERS 8

struct tidiers {
	void (*calls[MAX_TIDIERS])(void);
	int count;
};

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static volatile sig_atomic_t interrupted;

static pid_t parent;
static struct {
	pid_t pid;
	int stop_signal;
} children[MAX_CHILDREN];
static int child_count;
static struct tidiers after_each, after_all;

static void add_tidier(struct tidiers *tidiers, void (*tidy)(void))
{
	if (tidiers->count == MAX_TIDIERS)
		errx(EXIT_FAILURE, "more than %d things to tidy up", MAX_TIDIERS);
	tidiers->calls[tidiers->count++] = tidy;
}

static void run_tidiers(struct tidiers *tidiers)
{
	while (tidiers->count > 0)
		tidiers->calls[--tidiers->count]();
}

void after_children(void (*tidy)(void))
{
	add_tidier(&after_each, tidy);
}

void at_end(void (*tidy)(void))
{
	add_tidier(&after_all, tidy);
}

static void finish(void)
{
	if (getpid() != parent)
		return;
	children_stop();
	run_tidiers(&after_all);
	if (interrupted) {
		signal(interrupted, SIG_DFL);
		raise(interrupted);
	}
}

static void note_interrupt(int number)
{
	interrupted = number;
}

/* Leaves alone a signal that is ignored, as under nohup. */
static void handle_interrupts(void (*handler)(int))
{
	for (size_t i = 0; i < COUNT(interrupts); i++) {
		struct sigaction action = {.sa_handler = handler}, old;

		if (sigaction(interrupts[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(interrupts[i], &action, NULL);
	}
}

void children_init(void)
{
	parent = getpid();
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, the kernel would reap */
	handle_interrupts(note_interrupt);
	atexit(finish);
}

/* Covers the one end that the parent cannot see coming: SIGKILL. */
void child_bind_to_parent(int stop_signal)
{
#ifdef __linux__
	prctl(PR_SET_PDEATHSIG, stop_signal);
#else
	(void)stop_signal;
	alarm((unsigned)(common.seconds + 3.0 * PATIENCE / SECOND));
#endif
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
}

pid_t child_fork(int stop_signal)
{
	if (child_count == MAX_CHILDREN)
		errx(EXIT_FAILURE, "more than %d processes", MAX_CHILDREN);
	fflush(stdout);

	/* Held back, so that a child stopped at once does not run the parent's handler. */
	sigset_t all, old;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	pid_t pid = fork();
	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	if (pid == 0) {
		handle_interrupts(SIG_DFL);
		child_bind_to_parent(stop_signal);
	} else {
		children[child_count].pid = pid;
		children[child_count++].stop_signal = stop_signal;
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return pid;
}

static int peek_at_status(idtype_t type, pid_t pid)
{
	siginfo_t info = {0};

	if (waitid(type, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
		return -1;
	return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

int child_status(pid_t pid)
{
	return peek_at_status(P_PID, pid);
}

bool children_lost(void)
{
	return peek_at_status(P_ALL, 0) >= 0;
}

void children_stop(void)
{
	int64_t deadline = now() + PATIENCE;

	/* Youngest first: clients before their server. */
	for (int i = child_count - 1; i >= 0; i--)
		kill(children[i].pid, children[i].stop_signal);
	for (int i = 0; i < child_count; i++) {
		while (child_status(children[i].pid) < 0) {
			if (now() > deadline)
				kill(children[i].pid, SIGKILL);
			sleep_for(MILLISECOND);
		}
	}
	while (child_count > 0)
		waitpid(children[--child_count].pid, NULL, 0);
	run_tidiers(&after_each);
}

void nap(int64_t time)
{
	/* Short enough to notice an interrupt that came just before the sleep. */
	if (!interrupted)
		sleep_for(MIN(time, 100 * MILLISECOND));
	if (interrupted)
		exit(EXIT_FAILURE);
}
