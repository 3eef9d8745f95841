/*
 * lifeline.h: proof that a process lives. It locks one byte of the bus's file, and the kernel
 * drops the lock when it exits or execs. Unlike a pid, that is true across pid namespaces, for
 * zombies and after pid reuse. The byte's offset holds both a ticket and the holder's pid, so a
 * probe also shows that a pid is safe to signal.
 */
#ifndef NUDGE_OS_LIFELINE_H
#define NUDGE_OS_LIFELINE_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#define SEGMENT_FILE "segment"
#define ANY_PID 0

struct lock_file {
	int fd;        /* or -1 in a process that has none */
	int directory; /* of a named bus, where the file is SEGMENT_FILE; else -1 */
};

/* Locks the byte of @ticket, which is below 2^31. A child does not inherit the @lifeline. */
int nu_lifeline_hold(const struct lock_file *file, uint32_t ticket, void **lifeline);
void nu_lifeline_drop(void *lifeline);

/* False only if it is certain. Async-signal-safe unless @pid is ANY_PID. */
bool nu_lifeline_held(const struct lock_file *file, uint32_t ticket, pid_t pid);

/* Closes an fd of any bus's file without dropping this process's lifelines. */
void nu_lock_file_close(int fd);

static inline struct flock lifeline_range(uint32_t ticket, pid_t pid)
{
	return (struct flock){
		.l_type = F_WRLCK,
		.l_whence = SEEK_SET,
		.l_start = (off_t)ticket << 31 | pid,
		.l_len = pid == ANY_PID ? (off_t)1 << 31 : 1,
	};
}

#endif
