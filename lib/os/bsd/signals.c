/* signals.c: signals.h for macOS and the BSDs, where a signal goes to the whole process. */
#include "os/signals.h"

#include <errno.h>

pid_t nu_signals_thread(void)
{
	return 0;
}

int nu_signals_send(pid_t pid, pid_t thread, int signo)
{
	(void)thread;
	if (pid <= 0)
		return -ESRCH;
	return kill(pid, signo) ? -errno : 0;
}
