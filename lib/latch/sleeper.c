/* sleeper.c: choosing a member's latch, arming it again, and the action of its signal. */
#include "latch/sleeper.h"

#include <assert.h>

#include "latch/pollable.h"
#include "latch/signal.h"
#include "os/cancel.h"
#include "os/proxy.h"

static int open_kind(struct sleeper *sleeper, uint32_t kind)
{
	DEFER_CANCELLATION();
	const struct latch *latch = latch_of_kind(kind);
	int error = latch ? latch->open(sleeper) : -ENOTSUP;

	if (error)
		return error;
	assert(fd_exists(sleeper->fd) == (latch->drain != NULL));
	sleeper->latch = latch;
	sleeper->kind = kind;
	sleeper->always_armed = latch->interrupts;
	return 0;
}

/* None of these changes a signal's handler or mask, for which the caller has not asked. */
static int open_best_with_fd(struct sleeper *sleeper)
{
	int error = open_kind(sleeper, NUDGE_LATCH_EVENTFD);

	if (error == -ENOTSUP)
		error = open_kind(sleeper, NUDGE_LATCH_FIFO);
	if (error == -ENOTSUP)
		error = open_kind(sleeper, NUDGE_LATCH_KQUEUE);
	return error;
}

int nu_sleeper_open(struct sleeper *sleeper, const struct seat *seat, uint32_t kind, int signo)
{
	sleeper->seat = seat;
	sleeper->signo = signo;
	sleeper->automatic = kind == NUDGE_LATCH_AUTO;
	if (!sleeper->automatic)
		return open_kind(sleeper, kind);
	if (latch_of_kind(NUDGE_LATCH_FUTEX))
		return open_kind(sleeper, NUDGE_LATCH_FUTEX);
	return open_best_with_fd(sleeper);
}

void nu_sleeper_close(struct sleeper *sleeper)
{
	if (sleeper->latch && sleeper->latch->close)
		sleeper->latch->close(sleeper);
}

int nu_sleeper_need_fd(struct sleeper *sleeper)
{
	if (fd_exists(sleeper->fd))
		return nu_fd_check(sleeper->fd) < 0 ? -EBADF : 0;
	return sleeper->automatic ? open_best_with_fd(sleeper) : -ENOTSUP;
}

int nu_sleeper_fd_for_host(struct sleeper *sleeper)
{
	int error = nu_sleeper_need_fd(sleeper);
	bool is_named_fifo = sleeper->kind == NUDGE_LATCH_FIFO && bus_is_named(sleeper->seat->bus);

	if (!error && is_named_fifo && !sleeper->always_armed)
		error = proxy_open(&sleeper->proxy, sleeper->fd.number);
	if (error)
		return error;
	return fd_exists(sleeper->proxy) ? nu_fd_check(sleeper->proxy) : sleeper->fd.number;
}

/* Drain, then arm: the other way round could swallow the wake-up that the arming asked for. */
void nu_sleeper_rearm(const struct sleeper *sleeper)
{
	assert(sleeper->always_armed);
	nu_pollable_drain(sleeper);
	sleeper_arm(sleeper);
}

void nu_sleeper_set_action(struct sleeper *sleeper, signal_action *action, struct nudge_member *me)
{
	if (sleeper->kind != NUDGE_LATCH_SIGNAL)
		return;
	sleeper->member = me;
	STORE(sleeper->action, action, release); /* [catcher] */
}

void nu_sleeper_clear_action(struct sleeper *sleeper)
{
	STORE(sleeper->action, NULL, relaxed);
	SIGNAL_FENCE();
}

void nu_sleeper_interrupt(const struct sleeper *sleeper)
{
	int saved = errno;

	if (LOAD(sleeper->action, relaxed)) /* a short cut: a needless signal does no harm */
		nu_signal_wake(sleeper->seat->bus, sleeper->seat->id);
	errno = saved;
}
