/*
 * fork.h: telling a child from its parent, and steps that a fork must not split.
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

/* For hot paths: a word that holds the last incarnation returned, but not in a child. */
const shared64 *nu_fork_incarnation_word(void);

/*
 * Delays fork() in other threads, and this thread's signals and cancellation. The same lock guards
 * the library's few process-wide lists. Holds nest.
 */
void nu_fork_hold(void);
void nu_fork_release(void);

/* Something to put right in each child of fork(). It runs as if under nu_fork_hold(). */
struct fork_hook {
	void (*in_child)(void);
	struct fork_hook *next;
};

/* Adds @hook, unless it is there already. The caller has nu_fork_hold(). */
void nu_fork_add_hook(struct fork_hook *hook);

#endif
