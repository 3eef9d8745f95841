/*
 * own_locks.h: which lifelines this process holds as POSIX locks.
 *
 * Outside Linux a probe does not find those. A sender may ask from a signal handler, where it
 * cannot wait for the list of lifelines, so here each has a note that can be read with no lock.
 */
#ifndef NUDGE_OS_OWN_LOCKS_H
#define NUDGE_OS_OWN_LOCKS_H

#include <stdint.h>

#include "os/file_id.h"

struct own_lock;

/* The caller of these two holds nu_fork_lock(). The first returns NULL if there is no memory. */
struct own_lock *nu_own_locks_add(struct file_id file, uint32_t ticket);
void nu_own_locks_remove(struct own_lock *lock);

/* A child has none of its parent's. Async-signal-safe. */
bool nu_own_locks_have(struct file_id file, uint32_t ticket);

#endif
