/*
 * fd.h: the fds that the library keeps, in a process whose fd table belongs to the host.
 *
 * A host may write to 0, 1 and 2 or replace them, whether or not they were open, so we keep none
 * of those. It may also close our fds and open files of its own under the same numbers. So each
 * of ours carries a brand, which is checked before anything is done that could harm such a file.
 *
 * All of this is async-signal-safe but may change errno, and none of it is a cancellation point.
 */
#ifndef NUDGE_OS_FD_H
#define NUDGE_OS_FD_H

#include <stdbool.h>

#define FIRST_OWN_FD 3

/* An fd of ours. It is all zero if there is none. */
struct fd {
	int number;
	int brand;
};

#define NO_FD ((struct fd){0})

static inline bool fd_exists(struct fd fd)
{
	return fd.number != 0;
}

/* Gives the fds that are adopted from now on a brand that those of older handles do not have. */
void nu_fd_new_brand(void);

/*
 * Wraps the close-on-exec @number in @fd, and closes it if that fails. If @number is a negative
 * errno it is returned, so the result of an open can be passed straight in.
 */
int nu_fd_adopt(struct fd *fd, int number);

/* Duplicates @original. Gives -EBADF if that is no longer ours. */
int nu_fd_copy(struct fd *copy, struct fd original);

/* Returns the fd's number if that is still ours, else -EBADF. */
int nu_fd_check(struct fd fd);

/* Closes @fd if it is still ours, and leaves NO_FD. */
void nu_fd_close(struct fd *fd);

/*
 * Opens the file @name in @directory, whose brand is not checked. It follows no link, and O_CREAT
 * gives mode 0600. The file is never 0, 1 or 2, even for a moment, so another thread's write to
 * stderr cannot land in it.
 */
int nu_fd_open_at(struct fd *fd, struct fd directory, const char *name, int flags);

#endif
