/*
 * kqueue.c: a signal that a kqueue counts. EVFILT_SIGNAL fires even for an ignored signal, so
 * SIGURG needs neither a handler nor a mask.
 */
#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include <sys/event.h>

#include "latch/latch.h"
#include "os/clock.h"
#include "os/fork.h"

static void do_nothing(int signo)
{
	(void)signo;
}

/* Any other signal might be fatal. SIG_IGN would do, but for leaking into spawned programs. */
static void make_harmless(int signo)
{
	struct sigaction before, harmless = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};

	sigemptyset(&harmless.sa_mask);
	if (signo != SIGURG && !sigaction(signo, NULL, &before) && before.sa_handler == SIG_DFL)
		sigaction(signo, &harmless, NULL);
}

static int kqueue_open(struct nudge_member *me)
{
	int signo = me->sleeper.signo, queue = kqueue();
	struct kevent change;

	if (queue < 0)
		return -errno;
	fcntl(queue, F_SETFD, FD_CLOEXEC);
	EV_SET(&change, signo, EVFILT_SIGNAL, EV_ADD, 0, 0, NULL);
	if (kevent(queue, &change, 1, NULL, 0, NULL) < 0) {
		int error = -errno;

		close(queue);
		return error;
	}
	make_harmless(signo);
	me->sleeper.fd = queue;
	return 0;
}

/* A child does not inherit a kqueue, and the number may be another file's there. */
static void kqueue_close(struct nudge_member *me)
{
	if (me->incarnation == nu_incarnation())
		close(me->sleeper.fd);
}

static int kqueue_block(struct nudge_member *me, uint32_t armed, int64_t deadline)
{
	struct timespec timeout;
	struct kevent event;

	(void)armed;
	if (kevent(me->sleeper.fd, NULL, 0, &event, 1, timespec_until(deadline, &timeout)) >= 0)
		return 0;
	return errno == EINTR ? 0 : -errno;
}

static void kqueue_drain(struct nudge_member *me)
{
	kqueue_block(me, 0, AT_ONCE);
}

const struct latch nu_latch_kqueue = {
	.open = kqueue_open,
	.close = kqueue_close,
	.wake = nu_signal_wake,
	.block = kqueue_block,
	.drain = kqueue_drain,
};
