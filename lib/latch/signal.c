/* signal.c: sending a member's signal, and the two latches that catch it in a handler. */
#include "latch/signal.h"

#include <pthread.h>
#include <sys/select.h>

#include "latch/catcher.h"
#include "os/deadline.h"
#include "os/futex.h"
#include "os/platform.h"
#include "os/signals.h"

int nu_signal_wake(struct nudge_bus *bus, nudge_id id)
{
	struct target *target = &slot_of(bus, id)->target;
	/* [slot] Acquire, so that the check of the pid comes after these, and covers them too. */
	pid_t thread = LOAD(target->thread, acquire);
	int signo = LOAD(target->signo, acquire);
	pid_t pid = nu_ticket_checked_pid(bus, id);

	if (pid < 0)
		return pid;
	return signals_can_use(signo) ? nu_signals_send(pid, thread, signo) : -EBADMSG;
}

static void our_handler(int signo)
{
	int saved = errno, cancel_type;

	/* The sleep that we interrupt can be cancelled at any step. A dispatch must not be. */
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
	nu_catcher_run_actions(signo);
	pthread_setcanceltype(cancel_type, &cancel_type);
	errno = saved;
}

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/*
 * The handler stays when the member leaves: a slow sender's signal would otherwise be fatal.
 * It has no SA_RESTART, because interrupting a blocking call is what this latch is for.
 */
static int open_with_our_handler(struct sleeper *sleeper)
{
	struct sigaction before, ours = {.sa_handler = our_handler};

	if (sigaction(sleeper->signo, NULL, &before))
		return -errno;
	if (has_handler(&before) && before.sa_handler != our_handler)
		return -EBUSY;
	int error = nu_catcher_add(sleeper, CATCH_IN_HANDLER);

	sigemptyset(&ours.sa_mask);
	if (!error)
		sigaction(sleeper->signo, &ours, NULL);
	return error;
}

static int open_with_hosts_handler(struct sleeper *sleeper)
{
	struct sigaction host;

	if (sigaction(sleeper->signo, NULL, &host))
		return -errno;
	if (!has_handler(&host))
		return -EINVAL;
	return nu_catcher_add(sleeper, host.sa_flags & SA_NODEFER ? CATCH_IN_NESTING_HANDLER
	                                                          : CATCH_IN_HANDLER);
}

static bool is_masked(int signo)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signo);
}

/*
 * If the thread is asleep in the latch, only a signal handler can be calling us. Testing that first
 * saves the system call that reads the signal mask.
 */
bool nu_signal_may_be_in_handler(const struct sleeper *sleeper)
{
	return sleeper_has_host_handler(sleeper) &&
	       (LOAD(sleeper->blocked, relaxed) ||
	        nu_catcher_how(sleeper) == CATCH_IN_NESTING_HANDLER || is_masked(sleeper->signo));
}

bool nu_signal_mask(const struct sleeper *sleeper, uint32_t armed, struct masks *masks)
{
	sigset_t ours;

	sigemptyset(&ours);
	sigaddset(&ours, sleeper->signo);
	pthread_sigmask(SIG_BLOCK, &ours, &masks->after);
	masks->during = masks->after;
	sigdelset(&masks->during, sleeper->signo);
	return sleep_is_still_armed(sleeper->seat->slot, armed);
}

void nu_signal_restore_mask(const struct masks *masks)
{
	pthread_sigmask(SIG_SETMASK, &masks->after, NULL);
}

static int block_in_pselect(const struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	struct timespec timeout;
	struct masks masks;
	int error = 0;

	if (nu_signal_mask(sleeper, armed, &masks) &&
	    pselect(0, NULL, NULL, NULL, deadline_timespec(deadline, &timeout), &masks.during) < 0)
		error = errno == EINTR ? 0 : -errno;
	nu_signal_restore_mask(&masks);
	return error;
}

/*
 * A futex is the cheaper sleep. The signal interrupts it, and its own test of the sleep word
 * notices a signal that came earlier, so no mask has to change.
 */
static int block_until_signal(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	bool on_futex = HAVE_FUTEX && !is_masked(sleeper->signo);

	STORE(sleeper->blocked, true, relaxed);
	int error = on_futex ? nu_futex_wait(&sleeper->seat->slot->sleep, armed, deadline)
	                     : block_in_pselect(sleeper, armed, deadline);

	STORE(sleeper->blocked, false, relaxed);
	return error;
}

const struct latch nu_latch_signal = {
	.open = open_with_our_handler,
	.close = nu_catcher_remove,
	.wake = nu_signal_wake,
	.block = block_until_signal,
	.uses_signal = true,
	.interrupts = true,
};

const struct latch nu_latch_host_signal = {
	.open = open_with_hosts_handler,
	.close = nu_catcher_remove,
	.wake = nu_signal_wake,
	.block = block_until_signal,
	.uses_signal = true,
	.interrupts = true,
};
