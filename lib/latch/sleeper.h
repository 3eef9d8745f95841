/*
 * sleeper.h: a member's own side of its latch.
 *
 * Most members arm their sleep word only to sleep, so while they work their senders make no system
 * call. Two kinds cannot know when they will sleep, and are always armed: one whose fd the host
 * polls, and one that a signal interrupts. For those, a sleep word that says AWAKE means that the
 * fd is readable or that the signal has been sent.
 */
#ifndef NUDGE_LATCH_SLEEPER_H
#define NUDGE_LATCH_SLEEPER_H

#include <signal.h>

#include "bus/seat.h"
#include "latch/latch.h"
#include "latch/sleep.h"
#include "os/proxy.h"

/* What runs inside the handler of NUDGE_LATCH_SIGNAL. */
typedef void signal_action(struct nudge_member *me);

/*
 * The atomics are for a signal handler on the member's thread. `latch` is the back end of `kind`,
 * and the sleep word names `kind` from the next arming on. Arm, drain or wake only while the slot
 * is still the member's: see seat_check().
 */
struct sleeper {
	const struct seat *seat;
	const struct latch *latch;
	enum nudge_latch kind;
	bool automatic; /* we chose the kind, and may choose again */
	bool always_armed;

	/* For the latches that have an fd. */
	struct fd fd;       /* readable after a wake-up; the back end's to close */
	struct proxy proxy; /* what the host polls, once it has asked for an fd */
	bool needs_drain;   /* `fd` is still readable from a wake-up that is over */

	/* For the latches that use a signal. */
	int signo;
	struct catcher *catcher;
	bool masked_by_us;   /* the signal was not masked before we joined */
	atomic_bool blocked; /* the thread is inside the latch's block */
	signal_action *_Atomic action;
	struct nudge_member *member; /* the action's argument */
};

/*
 * Opens the latch @kind, or the best there is, for a @seat that has claimed its slot. The caller
 * must then arm once, so that the sleep word names this latch.
 */
int nu_sleeper_open(struct sleeper *sleeper, const struct seat *seat, uint32_t kind, int signo);

/* A child may close its parent's. */
void nu_sleeper_close(struct sleeper *sleeper);

/*
 * Makes sure that the latch has an fd, or gives -ENOTSUP. A member that is on a futex by our choice
 * moves to another latch, so the caller must then arm once. A futex has nothing to close.
 */
int nu_sleeper_need_fd(struct sleeper *sleeper);

/* The same, and returns the proxy's fd for the host to poll. sleeper_stay_armed() must follow. */
int nu_sleeper_fd_for_host(struct sleeper *sleeper);

static inline void sleeper_stay_armed(struct sleeper *sleeper)
{
	sleeper->always_armed = true;
}

/* Whether the host polls the member's fd. */
static inline bool sleeper_is_polled(const struct sleeper *sleeper)
{
	return sleeper->always_armed && fd_exists(sleeper->fd);
}

/* Whether a signal handler of the host's own may call the library at any moment. */
static inline bool sleeper_has_host_handler(const struct sleeper *sleeper)
{
	return sleeper->kind == NUDGE_LATCH_HOST_SIGNAL;
}

/* How a wait set or a proxy hears this member's wake-ups. */
static inline struct latch_source sleeper_source(const struct sleeper *sleeper)
{
	return (struct latch_source){
		.fd = sleeper->fd,
		.is_eventfd = sleeper->kind == NUDGE_LATCH_EVENTFD,
		.signo = sleeper->latch->uses_signal ? sleeper->signo : 0,
	};
}

/* Asks for a wake-up, and returns the armed word. The caller must then look for news. */
static inline uint32_t sleeper_arm(const struct sleeper *sleeper)
{
	return sleep_arm(sleeper->seat->slot, sleeper->kind);
}

static inline int sleeper_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	return sleeper->latch->block(sleeper, armed, deadline);
}

/* Ends the arming @armed. Its wake-up is used up, so an always-armed member arms again. */
static inline void sleeper_finish(const struct sleeper *sleeper, uint32_t armed)
{
	if (sleeper->always_armed)
		sleeper_arm(sleeper);
	else
		sleep_disarm(sleeper->seat->slot, armed);
}

/* For an always-armed member: drains its fd, if it has one, and arms. Async-signal-safe. */
void nu_sleeper_rearm(const struct sleeper *sleeper);

/* Wakes the member if it is armed. Async-signal-safe; keeps errno. */
void nu_sleeper_wake_self(const struct sleeper *sleeper);

/*
 * For a polled member: makes a new edge on its fd, and leaves it not armed unless the wake-up
 * fails. Async-signal-safe; keeps errno.
 */
void nu_sleeper_kick(const struct sleeper *sleeper);

/* Has the handler of NUDGE_LATCH_SIGNAL run @action for @me. Other latches ignore it. */
void nu_sleeper_set_action(struct sleeper *sleeper, signal_action *action, struct nudge_member *me);
void nu_sleeper_clear_action(struct sleeper *sleeper);

/*
 * Sends the member its own signal, if that runs an action. Any thread may call it.
 * Async-signal-safe; keeps errno.
 */
void nu_sleeper_interrupt(const struct sleeper *sleeper);

#endif
