/*
 * lifeline.h: proof that a process lives.
 *
 * The process locks one byte of the bus's lock file, and the kernel drops the lock when it exits
 * or execs. Unlike a test of its pid, that is true across pid namespaces, for zombies and after
 * pid reuse. A lifeline is known by its ticket, a number that the bus gives out once in 2^31. The
 * byte's offset holds the holder's pid as well, so a probe also shows that a pid is safe to signal.
 *
 * A host that closes fds may drop the lock early, and so look dead. Its next join takes a POSIX
 * lock again under the same ticket, and a sweep that is under way may still evict that member.
 *
 * A process has one lifeline for each file, however many members and handles it has. The kernel
 * walks a file's locks at every probe, so they must be few.
 *
 * Any thread may make these calls. All but a probe may wait for nu_fork_lock().
 */
#ifndef NUDGE_OS_LIFELINE_H
#define NUDGE_OS_LIFELINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/atomics.h"
#include "os/lock_file.h"

#define TICKET_BITS 31
#define ANY_PID 0

struct lifeline;

/*
 * Gets a share of this process's lifeline on @file, making that if need be with the next number
 * from the counter @tickets. Returns its ticket, or an error: -ENODEV if the file cannot hold a
 * lock. A child does not inherit the lock.
 */
int nu_lifeline_get(const struct lock_file *file, shared64 *tickets, struct lifeline **lifeline);

/* Gives up a share, and with the last one the lock. A child may drop those that it inherited. */
void nu_lifeline_drop(struct lifeline *lifeline);

/*
 * Returns 1 if the lifeline @ticket is held by @pid, 0 if it certainly is not, or the error that
 * hides the answer. Async-signal-safe.
 */
int nu_lifeline_probe(const struct lock_file *file, uint32_t ticket, pid_t pid);

/* Closes @file without dropping this process's lifeline, which another handle may still need. */
void nu_lifeline_close_file(struct lock_file *file);

#endif
