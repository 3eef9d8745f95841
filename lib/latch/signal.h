/* signal.h: what the latches that use a signal offer to others. */
#ifndef NUDGE_LATCH_SIGNAL_H
#define NUDGE_LATCH_SIGNAL_H

#include <signal.h>

#include "latch/sleeper.h"

/* The `wake` of every latch that uses a signal. Async-signal-safe, but may change errno. */
int nu_signal_wake(struct nudge_bus *bus, nudge_id id);

/* Whether the caller may be inside the host's handler of the member's signal. Async-signal-safe. */
bool nu_signal_may_be_in_handler(const struct sleeper *sleeper);

/* The thread's signal masks, around a sleep that the member's signal is to end. */
struct masks {
	sigset_t during; /* to sleep with */
	sigset_t after;  /* to restore afterwards */
};

/*
 * A signal whose handler ran between arming and sleeping would not end the sleep. So this masks the
 * signal, and returns false if it may have come since @armed: the caller must then not sleep.
 * Either way the caller restores the mask afterwards.
 */
bool nu_signal_mask(const struct sleeper *sleeper, uint32_t armed, struct masks *masks);
void nu_signal_restore_mask(const struct masks *masks);

#endif
