/*
 * trace.h: running a process a little at a time, with ptrace. Linux only.
 *
 * A tracee is halted whenever one of these calls returns. Signals that come while it runs are
 * passed on to it, so it behaves as it would untraced.
 */
#ifndef SUPPORT_TRACE_H
#define SUPPORT_TRACE_H

#include <sys/types.h>

/* Skip the test if this system does not let a process trace its child. */
void need_tracing(void);

/* In a child: have the parent trace it. It goes on until it calls halt_for_tracer(). */
void trace_me(void);
void halt_for_tracer(void);

/* In the parent: wait for the child's first halt_for_tracer(). */
void trace_child(pid_t child);

/* Trace and halt a @thread that is not the caller's child. */
void trace_seize(pid_t thread);

/*
 * Run @tracee for one instruction, or until it meets a breakpoint. Both return SIGTRAP, or SIGSEGV
 * if it faults first. That signal is not passed on.
 */
int trace_step(pid_t tracee);
int trace_continue(pid_t tracee);

/* Run @tracee until it enters or leaves a system call. Returns its number on entry, else -1. */
long trace_to_kernel_boundary(pid_t tracee);

/* Run @tracee until it is about to make a system call. Returns that call's number. */
long trace_to_system_call(pid_t tracee);

/* Let @tracee go on by itself. */
void trace_release(pid_t tracee);

#endif
