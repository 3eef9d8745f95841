/*
 * signalfd.c: the latch that masks its signal and reads it from an fd. The signal is sent to the
 * joining thread alone, so the process's other threads need not mask it.
 */
#include <pthread.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "latch/catcher.h"
#include "latch/signal.h"
#include "os/deadline.h"

static sigset_t set_of(int signo)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signo);
	return set;
}

static int signalfd_open(struct sleeper *sleeper)
{
	sigset_t ours = set_of(sleeper->signo), before;
	int fd = signalfd(-1, &ours, SFD_NONBLOCK | SFD_CLOEXEC);
	int error = nu_fd_adopt(&sleeper->fd, fd < 0 ? -errno : fd);

	if (!error)
		error = nu_catcher_add(sleeper, CATCH_BY_READING);
	if (error) {
		nu_fd_close(&sleeper->fd);
		return error;
	}
	pthread_sigmask(SIG_BLOCK, &ours, &before);
	sleeper->masked_by_us = !sigismember(&before, sleeper->signo);
	return 0;
}

static void signalfd_close(struct sleeper *sleeper)
{
	sigset_t ours = set_of(sleeper->signo);

	nu_catcher_remove(sleeper);
	/* Only SIGURG is unmasked again. Any other signal, from a slow sender, could be fatal. */
	if (sleeper->masked_by_us && sleeper->signo == SIGURG && !nu_catcher_exists(SIGURG))
		pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
	nu_fd_close(&sleeper->fd);
}

static void signalfd_drain(int fd)
{
	struct signalfd_siginfo signals[4];

	while (read(fd, signals, sizeof signals) == sizeof signals)
		continue;
}

/* sigtimedwait() sleeps and drains in one system call, and does not use the fd. */
static int signalfd_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	sigset_t ours = set_of(sleeper->signo);
	struct timespec timeout;

	(void)armed;
	/* A host that has closed the fd may have dropped our lifeline too, so we report it. */
	if (nu_fd_check(sleeper->fd) < 0)
		return -EBADF;
	if (sigtimedwait(&ours, NULL, deadline_timespec(deadline, &timeout)) > 0)
		return 0;
	return errno == EAGAIN || errno == EINTR ? 0 : -errno;
}

const struct latch nu_latch_signalfd = {
	.open = signalfd_open,
	.close = signalfd_close,
	.wake = nu_signal_wake,
	.block = signalfd_block,
	.drain = signalfd_drain,
	.uses_signal = true,
};
