/*
 * lock_file.h: the file on which a bus's lifelines are locks.
 *
 * For a named bus that is the segment's own file. Any other bus makes an empty one, which its
 * processes inherit. Close it with nu_lifeline_close_file(), which keeps the locks.
 */
#ifndef NUDGE_OS_LOCK_FILE_H
#define NUDGE_OS_LOCK_FILE_H

#include "os/fd.h"
#include "os/file_id.h"

struct lock_file {
	struct fd fd;      /* NO_FD in a process that attached to a placed bus with no origin */
	struct file_id id; /* so that no other file under the fd's number is taken for it */

	/* For opening it again, if it has a name. Both stay the caller's, and must outlive it. */
	struct fd directory;
	const char *name;
};

/*
 * Make @file a new file with no name, another fd for @origin's file, or the file @name. The caller
 * closes @file even after a failure.
 */
int nu_lock_file_create(struct lock_file *file);
int nu_lock_file_copy(struct lock_file *file, const struct lock_file *origin);
int nu_lock_file_open(struct lock_file *file, struct fd directory, const char *name, int flags);

/* Whether @fd is open on @file. Async-signal-safe. */
bool nu_lock_file_is(const struct lock_file *file, int fd);

/* Opens @file again as @fd, for reading. The new open file shares no lock with any other. */
int nu_lock_file_reopen(const struct lock_file *file, struct fd *fd);

#endif
