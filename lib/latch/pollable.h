/* pollable.h: what the latches that have an fd share. */
#ifndef NUDGE_LATCH_POLLABLE_H
#define NUDGE_LATCH_POLLABLE_H

#include "latch/sleeper.h"

/* Makes the fd no longer readable, if there is one that is still ours. Async-signal-safe. */
void nu_pollable_drain(const struct sleeper *sleeper);

/* A latch's block that polls the fd. */
int nu_pollable_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline);

#endif
