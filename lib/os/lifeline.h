/*
 * lifeline.h: proof that a process lives.
 *
 * The process locks one byte of the bus's lock file, and the kernel drops the lock when it exits
 * or execs. Unlike a test of its pid, that is true across pid namespaces, for zombies and after
 * pid reuse. A lifeline is known by its ticket, a number that the bus gives out once. The byte's
 * offset holds the holder's pid as well, so a probe also shows that a pid is safe to signal.
 *
 * A process has one lifeline for each file, however many members and handles it has. The kernel
 * walks a file's locks at every probe, so they must be few.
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
 * Gets this process's lifeline on @file, making it if need be with the next number from the counter
 * @tickets. The process's members and reapers all use the one, which counts their shares. Returns
 * its ticket, or -ENODEV if the file cannot hold a lock. A child does not inherit the lock.
 */
int nu_lifeline_get(const struct lock_file *file, shared64 *tickets, struct lifeline **lifeline);

/* Gives up a share. A child does so too, for those that it has from its parent. */
void nu_lifeline_drop(struct lifeline *lifeline);

/*
 * Returns 1 if the lifeline @ticket is held by @pid, 0 if it certainly is not, or the error that
 * hides the answer. Async-signal-safe unless @pid is ANY_PID.
 */
int nu_lifeline_probe(const struct lock_file *file, uint32_t ticket, pid_t pid);

/* Closes @file without dropping this process's lifeline, which another handle may still need. */
void nu_lifeline_close_file(struct lock_file *file);

#endif
