/*
 * files.h: the calls on files that differ between systems.
 * A failure is a negative errno. Every fd that is returned is close-on-exec.
 */
#ifndef NUDGE_OS_FILES_H
#define NUDGE_OS_FILES_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns the fd of a new file that has no name and can hold locks. */
int nu_files_make_unnamed(void);

/* Makes a FIFO of mode 0600 in @directory. */
int nu_files_make_fifo(int directory, const char *name);

/* Both are non-blocking. The eventfd is returned, or -ENOTSUP without HAVE_EVENTFD. */
int nu_files_make_eventfd(void);
int nu_files_make_pipe(int ends[2]);

/*
 * Opens the FIFO @inode, whose name is gone, by way of @pid's own @fd. Gives -ENOENT if that is
 * another file, or the system has no /proc to do it with. Async-signal-safe.
 */
int nu_files_borrow_fifo(pid_t pid, int fd, uint32_t inode);

/* Whether @fd is on a network file system, whose other machines do not share our memory. */
bool nu_files_is_remote(int fd);

/*
 * Gives a new file real storage from @from up to @to, where the file system can promise that,
 * so that touching it cannot raise SIGBUS. It may leave the file shorter than @to.
 */
int nu_files_reserve(int fd, off_t from, off_t to);

/*
 * Gives storage to the holes between @from and @to of a file that is at least so long, and writes
 * no byte of it. Returns -EOPNOTSUPP where the system has no way to do that.
 */
int nu_files_fill_holes(int fd, off_t from, off_t to);

/* Gives up the storage from @from up to @to, where the system can. Its bytes are then unknown. */
void nu_files_make_hole(int fd, off_t from, off_t to);

/* poll() for one fd, with the finest timeout that the system has. It fails with -1 and errno. */
int nu_files_poll(struct pollfd *fd, int64_t deadline);

#endif
