/* signals.h: sending a signal. This is the library's only way to do so. */
#ifndef NUDGE_OS_SIGNALS_H
#define NUDGE_OS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Whether a latch may use @signo: it can be caught, and does not report a fault. */
static inline bool signals_can_use(int signo)
{
	return signo > 0 && signo < NSIG && signo != SIGKILL && signo != SIGSTOP &&
	       signo != SIGSEGV && signo != SIGBUS && signo != SIGILL && signo != SIGFPE;
}

/* Names the calling thread for nu_signals_send(). */
pid_t nu_signals_thread(void);

/*
 * Signals one @thread of @pid where the system can, else the process. A @pid of 0 or less, which
 * kill() would take for a whole group, gives -ESRCH. Async-signal-safe.
 */
int nu_signals_send(pid_t pid, pid_t thread, int signo);

#endif
