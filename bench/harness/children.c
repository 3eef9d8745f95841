/*
 * children.c: starts processes and sees to it that they end.
 * Children signal one another, so none is reaped until all have ended: a pid that any of them
 * knows can never pass to a stranger.
 */
#include "children.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "common/clock.h"
#include "common/macros.h"
#include "fatal.h"
#include "options.h"

#define MAX_CHILDREN 4096
#define MAX_CLEANUPS 8

struct cleanups {
	void (*calls[MAX_CLEANUPS])(void);
	int count;
};

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static volatile sig_atomic_t interrupted; /* the one that came, or 0 */

static pid_t parent;
static struct {
	pid_t pid;
	int stop_signal;
} children[MAX_CHILDREN];
static int child_count;
static struct cleanups on_stop, on_end;

static void add_cleanup(struct cleanups *cleanups, void (*cleanup)(void))
{
	if (cleanups->count == MAX_CLEANUPS)
		fatal("more than %d things to clean up", MAX_CLEANUPS);
	cleanups->calls[cleanups->count++] = cleanup;
}

/* The latest runs first, and each only once. */
static void run_cleanups(struct cleanups *cleanups)
{
	while (cleanups->count > 0)
		cleanups->calls[--cleanups->count]();
}

void children_on_stop(void (*cleanup)(void))
{
	add_cleanup(&on_stop, cleanup);
}

void children_on_exit(void (*cleanup)(void))
{
	add_cleanup(&on_end, cleanup);
}

static void stop_at_exit(void)
{
	if (getpid() != parent) /* a child inherits this handler */
		return;
	children_stop();
	run_cleanups(&on_end);
	/* Die of the interrupt, so that a calling shell sees it and stops too. */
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
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, the kernel would reap children at once */
	handle_interrupts(note_interrupt);
	atexit(stop_at_exit);
}

void children_bind_to_parent(int stop_signal)
{
#ifdef __linux__
	prctl(PR_SET_PDEATHSIG, stop_signal);
#else
	/* Other systems do not tell of the parent's death, so end when any trial must be over. */
	(void)stop_signal;
	alarm((unsigned)((options.duration + 3 * STUCK_AFTER) / SECOND));
#endif
	if (getppid() != parent) /* it has died already */
		_exit(EXIT_FAILURE);
}

pid_t children_fork(int stop_signal)
{
	if (child_count == MAX_CHILDREN)
		fatal("more than %d processes", MAX_CHILDREN);
	fflush(stdout); /* or the child would print what is buffered once more */

	/* Block signals, or a child that is stopped at once would run the parent's handler. */
	sigset_t all, old;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	pid_t pid = fork();
	if (pid < 0)
		fatal_errno("fork");
	if (pid == 0) {
		handle_interrupts(SIG_DFL);
		children_bind_to_parent(stop_signal);
	} else {
		children[child_count].pid = pid;
		children[child_count++].stop_signal = stop_signal;
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return pid;
}

/* As children_status(). It leaves the child unreaped, and so its pid reserved. */
static int peek_at_status(idtype_t type, pid_t pid)
{
	siginfo_t info = {0};

	if (waitid(type, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
		return -1;
	return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

int children_status(pid_t pid)
{
	return peek_at_status(P_PID, pid);
}

bool children_any_ended(void)
{
	return peek_at_status(P_ALL, 0) >= 0;
}

void children_stop(void)
{
	int64_t deadline = now() + STUCK_AFTER;

	/* The youngest is stopped first, so that clients end before their server. */
	for (int i = child_count - 1; i >= 0; i--)
		kill(children[i].pid, children[i].stop_signal);
	for (int i = 0; i < child_count; i++) {
		while (children_status(children[i].pid) < 0) {
			if (now() > deadline)
				kill(children[i].pid, SIGKILL);
			sleep_for(MILLISECOND);
		}
	}
	while (child_count > 0)
		waitpid(children[--child_count].pid, NULL, 0);
	run_cleanups(&on_stop);
}

void children_sleep(int64_t time)
{
	/* Short enough to notice an interrupt that came just before the sleep. */
	if (!interrupted)
		sleep_for(MIN(time, 100 * MILLISECOND));
	if (interrupted)
		exit(EXIT_FAILURE);
}
