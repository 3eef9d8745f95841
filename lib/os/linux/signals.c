/* signals.c: signals.h for Linux. Calls go by number, since musl and older glibcs lack them. */
#include "os/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

pid_t nu_signals_thread(void)
{
	return (pid_t)syscall(SYS_gettid);
}

int nu_signals_send(pid_t pid, pid_t thread, int signo)
{
	if (pid <= 0 || thread <= 0)
		return -ESRCH;
	return syscall(SYS_tgkill, pid, thread, signo) ? -errno : 0;
}
