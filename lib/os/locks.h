/*
 * locks.h: the byte-range locks that lifelines are made of. A failure is a negative errno.
 *
 * A private lock belongs to one open file, so the process does not lose it by closing some other
 * fd of that file, as it does a POSIX lock. Only Linux has them: see HAVE_PRIVATE_LOCKS.
 */
#ifndef NUDGE_OS_LOCKS_H
#define NUDGE_OS_LOCKS_H

#include <fcntl.h>

#include "os/fd.h"

/* What keeps a lock's open file open: an fd, or a one-byte mapping that no child inherits. */
struct anchor {
	struct fd fd;
	void *mapping;
};

/* Opens the file of @fd afresh, for reading. A dup() would share its locks with the family. */
int nu_locks_reopen(int fd);

/*
 * Takes a private lock on @range through the @anchor's fd. Then trades the fd for a mapping, if
 * that is known to keep the lock.
 */
int nu_locks_take_private(struct flock *range, struct anchor *anchor);

/*
 * Replaces @range by a lock that conflicts with it, or sets its type to F_UNLCK. Without
 * HAVE_PRIVATE_LOCKS it does not find this process's own POSIX locks. Async-signal-safe.
 */
int nu_locks_find(int fd, struct flock *range);

#endif
