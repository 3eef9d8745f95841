/*
 * futex.h: sleeping on a word of shared memory, where HAVE_FUTEX. It works across every kind of
 * namespace and between users. Both calls return 0 or a negative errno.
 */
#ifndef NUDGE_OS_FUTEX_H
#define NUDGE_OS_FUTEX_H

#include "base/atomics.h"

/*
 * Sleeps if @word is still @expected, and is a cancellation point. It returns 0 alike for a
 * wake-up, a signal, the @deadline and a changed word.
 */
int nu_futex_wait(shared32 *word, uint32_t expected, int64_t deadline);

/* Wakes the thread that sleeps on @word, if one does. Async-signal-safe. */
int nu_futex_wake(shared32 *word);

#endif
