/*
 * fifo_file.h: the FIFO that a slot of a named bus has in the bus's directory.
 *
 * It is made by the first owner that needs it, and serves the later ones. Both sides open it for
 * reading and writing, which rules out SIGPIPE, ENXIO and POLLHUP. The slot holds its inode, so
 * nobody writes to a file that has been replaced. Both calls return an fd, which is the
 * caller's to close, or a negative errno. They may change errno.
 */
#ifndef NUDGE_LATCH_FIFO_FILE_H
#define NUDGE_LATCH_FIFO_FILE_H

#include "bus/bus.h"

/*
 * Opens the FIFO of the caller's own slot @index, making it if need be, and tells its @inode. That
 * is at a join, or later when the member first needs an fd.
 */
int nu_fifo_file_open_own(const struct nudge_bus *bus, uint32_t index, uint32_t *inode);

/* Opens the FIFO @inode of member @id. Async-signal-safe. */
int nu_fifo_file_open_theirs(struct nudge_bus *bus, nudge_id id, uint32_t inode);

#endif
