/*
 * kqueue.c: the latch whose signal a kqueue counts. EVFILT_SIGNAL fires even for a signal that is
 * ignored, so SIGURG needs neither a handler nor a mask.
 */
#include "os/bsd/kqueue.h"

#include "latch/signal.h"
#include "os/deadline.h"

static void do_nothing(int signo)
{
	(void)signo;
}

/*
 * A signal other than SIGURG might be fatal, so it gets a handler. SIG_IGN would do, but programs
 * that the host runs would inherit it.
 */
static void make_harmless(int signo)
{
	struct sigaction before, harmless = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};

	sigemptyset(&harmless.sa_mask);
	if (signo != SIGURG && !sigaction(signo, NULL, &before) && before.sa_handler == SIG_DFL)
		sigaction(signo, &harmless, NULL);
}

static int kqueue_open(struct sleeper *sleeper)
{
	int error = kqueue_make_for(&sleeper->fd, sleeper->signo, EVFILT_SIGNAL);

	if (!error)
		make_harmless(sleeper->signo);
	return error;
}

/* A child does not inherit a kqueue, and the number may be another kqueue's there. */
static void kqueue_close(struct sleeper *sleeper)
{
	if (!seat_is_inherited(sleeper->seat))
		nu_fd_close(&sleeper->fd);
}

static int take_event(int queue, int64_t deadline)
{
	struct timespec timeout;
	struct kevent event;

	if (kevent(queue, NULL, 0, &event, 1, deadline_timespec(deadline, &timeout)) >= 0)
		return 0;
	return errno == EINTR ? 0 : -errno;
}

static int kqueue_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	int queue = nu_fd_check(sleeper->fd);

	(void)armed;
	return queue < 0 ? queue : take_event(queue, deadline);
}

static void kqueue_drain(int queue)
{
	take_event(queue, AT_ONCE);
}

const struct latch nu_latch_kqueue = {
	.open = kqueue_open,
	.close = kqueue_close,
	.wake = nu_signal_wake,
	.block = kqueue_block,
	.drain = kqueue_drain,
	.uses_signal = true,
};
