/* pollable.h: what the latches that have an fd share. */
#ifndef NUDGE_LATCH_POLLABLE_H
#define NUDGE_LATCH_POLLABLE_H

#include "latch/sleeper.h"

/*
 * Makes the fd no longer readable, if there is one that is still ours. The member must still have
 * its slot, or this could swallow the next owner's wake-up. Async-signal-safe; keeps errno.
 */
void nu_pollable_drain(const struct sleeper *sleeper);

/* A latch's block that polls the fd. */
int nu_pollable_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline);

#endif
