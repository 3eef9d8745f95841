/* fork.h: telling a child from its parent, and steps that a fork must not split. */
#ifndef NUDGE_OS_FORK_H
#define NUDGE_OS_FORK_H

#include <stdint.h>

/* Starts counting forks. Every bus does, before anything below is used. */
void nu_forks_track(void);

/* Differs from every ancestor's, even one with the same pid. Async-signal-safe. */
uint64_t nu_incarnation(void);

/* Delays fork() in other threads. Also guards the library's few process-wide lists. */
void nu_forks_hold(void);
void nu_forks_release(void);

#endif
