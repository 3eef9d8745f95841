/*
 * clock.h: the time, and waiting for it.
 *
 * No test sleeps to give another process time to do something: under load, no time is enough. It
 * waits at a gate (gate.h), on a pipe (fds.h) or for a state that the kernel shows (states.h).
 */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include "units.h"

int64_t now(void);

/* Only for a test whose subject is time: a timeout, an interval or a pace. Say which. */
void let_time_pass(int64_t duration);

/*
 * Wait for a state whose coming nothing announces, however long that takes. The pause between two
 * looks only spares the CPU.
 */
#define POLL_UNTIL(condition)                                                                      \
	do {                                                                                       \
		while (!(condition))                                                               \
			let_time_pass(20 * US);                                                    \
	} while (0)

#endif
