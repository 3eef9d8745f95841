/*
 * fork.h: telling a child from its parent, and a lock that a fork does not split.
 *
 * A child has a copy of all our private state, but none of its parent's slots or locks. A pid
 * cannot tell the two apart, since both may be pid 1 of their namespaces. An incarnation can.
 */
#ifndef NUDGE_OS_FORK_H
#define NUDGE_OS_FORK_H

#include <stdint.h>

#include "base/atomics.h"
#include "base/packed.h"

/*
 * An incarnation:
 *
 *	63        32 31         0
 *	|  serial   |    pid    |
 *
 * The serial only grows from parent to child, and is never 0.
 */
FIELD(INCARNATION_PID, 0, 32);
FIELD(INCARNATION_SERIAL, FIELD_END(INCARNATION_PID), 32);
_Static_assert(FIELD_END(INCARNATION_SERIAL) == 64, "an incarnation fills its word");

/* Installs the fork hooks, once. It comes before any other call here. */
void nu_fork_track(void);

/* This process's incarnation, which differs from every ancestor's. Async-signal-safe. */
uint64_t nu_fork_incarnation(void);

/* For hot paths: the word that holds this process's incarnation. A fork changes or zeroes it. */
const shared64 *nu_fork_incarnation_word(void);

/*
 * The library's one mutex, which guards its few process-wide lists. While a thread holds it, that
 * thread's signals and cancellation wait, and so does fork() in any other. It may be nested.
 */
void nu_fork_lock(void);
void nu_fork_unlock(void);

/* Something to put right in each child of fork(). It runs as if under nu_fork_lock(). */
struct fork_hook {
	void (*in_child)(void);
	struct fork_hook *next;
};

/* Adds @hook for good, unless it is there already. The caller holds nu_fork_lock(). */
void nu_fork_add_hook(struct fork_hook *hook);

#endif
