/* children.c: the one file of the tests that sends a signal to another process. */
#include "children.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "expect.h"

pid_t fork_child(void)
{
	fflush(stdout); /* or the child could print it a second time */

	pid_t child = fork();

	EXPECT(child >= 0);
	return child;
}

#ifdef __linux__
pid_t fork_tied_child(void)
{
	pid_t parent = getpid(), child = fork_child();

	/* The parent may have gone before the request was made. */
	if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
		_exit(EXIT_FAILURE);
	return child;
}
#endif

/* The guard: waitid() refuses any process but a child that is not yet buried. */
static siginfo_t wait_for(pid_t child, int options)
{
	siginfo_t change = {0};

	if (child <= 0)
		FAIL("%d is not the pid of a child", (int)child);
	while (waitid(P_PID, child, &change, options) != 0)
		if (errno != EINTR)
			FAIL("%d is not the pid of a child: %s", (int)child, strerror(errno));
	return change;
}

/* Returns how @child has ended, with si_pid 0 if it has not. */
static siginfo_t look_at(pid_t child)
{
	return wait_for(child, WEXITED | WNOHANG | WNOWAIT);
}

static _Noreturn void fail_for_ending(siginfo_t end)
{
	FAIL("child %d ended with %s %d", (int)end.si_pid,
	     end.si_code == CLD_EXITED ? "status" : "signal", end.si_status);
}

void signal_child(pid_t child, int signal)
{
	look_at(child);
	OK(kill(child, signal));
}

int await_stop(pid_t child)
{
	siginfo_t change = wait_for(child, WSTOPPED | WEXITED);

	if (change.si_code != CLD_STOPPED)
		fail_for_ending(change);
	return change.si_status;
}

void await_end(pid_t child)
{
	wait_for(child, WEXITED | WNOWAIT);
}

void kill_child(pid_t child)
{
	signal_child(child, SIGKILL);

	siginfo_t end = wait_for(child, WEXITED | WNOWAIT);

	if (end.si_code != CLD_KILLED || end.si_status != SIGKILL)
		fail_for_ending(end);
}

void expect_running(pid_t child)
{
	siginfo_t end = look_at(child);

	if (end.si_pid)
		fail_for_ending(end);
}

int bury(pid_t child)
{
	int status;

	await_end(child);
	EXPECT_EQ(waitpid(child, &status, 0), child);
	return status;
}

void await_success(pid_t child)
{
	siginfo_t end = wait_for(child, WEXITED);

	if (end.si_code != CLD_EXITED || end.si_status != 0)
		fail_for_ending(end);
}

void await_success_of_any(void)
{
	siginfo_t end = {0};

	while (waitid(P_ALL, 0, &end, WEXITED | WNOWAIT) != 0)
		EXPECT_EQ(errno, EINTR);
	await_success(end.si_pid);
}

void kill_parent(pid_t expected)
{
	/* getppid() gives 0 for a parent outside the caller's pid namespace. */
	if (expected > 0 && getppid() == expected)
		kill(expected, SIGKILL);
}

void idle_until_killed(void)
{
	for (;;)
		pause();
}
