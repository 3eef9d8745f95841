/* trace.c: the requests of ptrace that are the same on every CPU. */
#include "trace.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "children.h"
#include "expect.h"

/* A halt at a system call then differs from a trap, and no tracee outlives its tracer. */
#define OPTIONS ((long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL))
#define AT_SYSTEM_CALL (SIGTRAP | 0x80)

#define FORBIDDEN "ptrace is not permitted"

void need_tracing(void)
{
	pid_t child = fork_child();

	if (child == 0)
		_exit(ptrace(PTRACE_TRACEME, 0, 0L, 0L) != 0);
	if (bury(child) != 0)
		skip(FORBIDDEN);
}

void trace_me(void)
{
	if (ptrace(PTRACE_TRACEME, 0, 0L, 0L) != 0)
		skip(FORBIDDEN);
}

/* Not raise(), in which some C libraries make further system calls after the halt. */
void halt_for_tracer(void)
{
	OK(kill(getpid(), SIGSTOP));
}

/* Returns the signal that halted @tracee. */
static int await_halt(pid_t tracee)
{
	int status;

	EXPECT(tracee > 0);
	while (waitpid(tracee, &status, __WALL) != tracee)
		EXPECT_EQ(errno, EINTR);
	if (!WIFSTOPPED(status))
		FAIL("the traced process ended early, with wait status %#x", status);
	return WSTOPSIG(status);
}

void trace_child(pid_t child)
{
	EXPECT_EQ(await_halt(child), SIGSTOP);
	OK(ptrace(PTRACE_SETOPTIONS, child, 0L, OPTIONS));
}

void trace_seize(pid_t thread)
{
	if (ptrace(PTRACE_SEIZE, thread, 0L, OPTIONS) != 0)
		skip(FORBIDDEN);
	OK(ptrace(PTRACE_INTERRUPT, thread, 0L, 0L));
	EXPECT_EQ(await_halt(thread), SIGTRAP);
}

/* Go on to the next halt of the kind that @request asks for, or to a fault. Returns which. */
static int resume(pid_t tracee, int request)
{
	long signal = 0;

	do {
		OK(ptrace(request, tracee, 0L, signal));
		signal = await_halt(tracee);
	} while (signal != SIGTRAP && signal != AT_SYSTEM_CALL && signal != SIGSEGV);
	return (int)signal;
}

int trace_step(pid_t tracee)
{
	return resume(tracee, PTRACE_SINGLESTEP);
}

int trace_continue(pid_t tracee)
{
	return resume(tracee, PTRACE_CONT);
}

long trace_to_kernel_boundary(pid_t tracee)
{
	struct __ptrace_syscall_info call;

	EXPECT(resume(tracee, PTRACE_SYSCALL) != SIGSEGV);
	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee, sizeof call, &call) < 0)
		skip("ptrace cannot describe system calls before Linux 5.3");
	return call.op == PTRACE_SYSCALL_INFO_ENTRY ? (long)call.entry.nr : -1;
}

long trace_to_system_call(pid_t tracee)
{
	long call;

	while ((call = trace_to_kernel_boundary(tracee)) < 0)
		continue;
	return call;
}

void trace_release(pid_t tracee)
{
	OK(ptrace(PTRACE_DETACH, tracee, 0L, 0L));
}
