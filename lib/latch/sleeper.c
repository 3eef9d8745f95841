/* sleeper.c: choosing a member's latch, arming and waking it, and the action of its signal. */
#include "latch/sleeper.h"

#include <assert.h>

#include "latch/pollable.h"
#include "latch/signal.h"
#include "os/cancel.h"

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

/* It tries only latches that leave the signal's mask and the host's handler alone. */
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
	if (fd_exists(sleeper->proxy.fd))
		nu_proxy_close(&sleeper->proxy, seat_is_inherited(sleeper->seat));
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

	if (!error && !fd_exists(sleeper->proxy.fd))
		error = nu_proxy_open(&sleeper->proxy, sleeper_source(sleeper));
	return error ? error : nu_fd_check(sleeper->proxy.fd);
}

/* Drain, then arm: the other way round could swallow the wake-up that the arming asked for. */
void nu_sleeper_rearm(const struct sleeper *sleeper)
{
	assert(sleeper->always_armed);
	nu_pollable_drain(sleeper);
	sleeper_arm(sleeper);
}

/* A waker's steps, with the system call made even if the sleep @word does not ask for one. */
static void wake_self(const struct sleeper *sleeper, uint32_t word)
{
	DEFER_CANCELLATION();
	const struct seat *seat = sleeper->seat;
	const struct latch *latch = sleeper->latch;
	bool was_armed = sleep_state(word) != AWAKE && sleep_begin_waking(seat->slot, word);
	int saved = errno;

	/* After a failure the senders must go on trying. */
	if (latch->wake_self ? latch->wake_self(sleeper) : latch->wake(seat->bus, seat->id))
		sleeper_arm(sleeper);
	else if (was_armed)
		sleep_end_waking(seat->slot, word);
	errno = saved;
}

void nu_sleeper_wake_self(const struct sleeper *sleeper)
{
	uint32_t word = sleep_load(sleeper->seat->slot);

	if (sleep_state(word) != AWAKE)
		wake_self(sleeper, word);
}

/*
 * A signal that is pending already is no edge. Nor is a write to a FIFO that is not empty, on
 * Linux 5.5 to 5.13, or any wake-up while a kqueue has the last one queued.
 */
void nu_sleeper_kick(const struct sleeper *sleeper)
{
	assert(sleeper_is_polled(sleeper));
	if (!sleeper->latch->every_wake_is_edge)
		nu_pollable_drain(sleeper);
	wake_self(sleeper, sleep_load(sleeper->seat->slot));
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
