/*
 * locks.h: the locks that lifelines are made of, and leases. A failure is a negative errno.
 *
 * A private lock belongs to one open file, so the process does not lose it by closing some other
 * fd of that file, as it does a POSIX lock. Only Linux has them: see HAVE_PRIVATE_LOCKS.
 */
#ifndef NUDGE_OS_LOCKS_H
#define NUDGE_OS_LOCKS_H

#include <fcntl.h>
#include <stdbool.h>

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

/* Whether a lifeline of release 1.0.0, anchored only by a mapping, holds on @fd's file system. */
bool nu_locks_outlast_fds(int fd);

/*
 * Returns 1 if any process has the file of @fd open or mapped for writing, and 0 if none has. @fd
 * is open for reading only. It takes a lease for a moment, during which an open for writing gives
 * EAGAIN. Only the file's owner and root may: others get -EACCES. Any other error means that the
 * system has no leases.
 */
int nu_locks_has_writers(int fd);

/* Takes or drops a shared private lock on @byte. Without HAVE_PRIVATE_LOCKS it does nothing. */
void nu_locks_mark(int fd, off_t byte, bool held);

#endif
