/*
 * storage.h: the file that holds a named bus's segment.
 *
 * A creator links a file that holds only the header into place. Whoever opens it then reserves the
 * rest, whose initial state is all zero, and marks the header READY. Anyone can repeat any step,
 * and racing creators reserve the memory once between them. If there is no room, the file is
 * marked ABANDONED and unlinked, and nobody has touched memory that is not there.
 *
 * Most of the backlog is seldom used, so only the first `layout.reserved` bytes get storage then.
 * The rest of the file is a hole, which nobody may read or write before nu_storage_extend(): on a
 * full tmpfs even a read of it raises SIGBUS.
 *
 * [storage] The state is seq_cst, and becomes READY after the reserving. So whoever sees READY
 * finds the file at its full size.
 */
#ifndef NUDGE_BUS_NAMED_STORAGE_H
#define NUDGE_BUS_NAMED_STORAGE_H

#include "bus/bus.h"

/* An opener waits for a converter in naps of so many microseconds, and a second in all. */
#define NAP 1000
#define PATIENT_NAPS 1000

/*
 * Cuts the backlog in a new bus's @header down until the segment leaves a quarter of the free space
 * in @directory, and is within RLIMIT_FSIZE. It keeps the part that gets storage at once.
 */
void nu_storage_fit_backlog(struct fd directory, struct header *header);

/* Links a file that holds just @header into @directory. Gives RACED if another came first. */
int nu_storage_create(struct fd directory, const struct header *header,
                      const struct nudge_bus_options *options);

/*
 * Opens the segment in @directory as @file, with @access O_RDONLY or O_RDWR. It waits up to a
 * second for a converter's lease, and then gives -ETXTBSY.
 */
int nu_storage_open(struct lock_file *file, struct fd directory, int access);

/* Whether the file @fd is no bus at all, not even a damaged one or one of another version. */
bool nu_storage_is_foreign(int fd);

/* How many unfinished jobs the bus in the file @fd has, as far as that can be read. */
uint32_t nu_storage_count_jobs(int fd);

/*
 * Unlinks an ABANDONED @file. @error is how our own reserving went, or RACED if we did none. It
 * never returns 0, since the caller has no bus: RACED says to start again.
 */
int nu_storage_discard(const struct lock_file *file, int error);

/* Makes room in the file @fd for a segment of @layout at @offset. It never raises SIGXFSZ. */
int nu_storage_grow(int fd, uint64_t offset, const struct layout *layout);

/* Returns 0 if nu_storage_grow() would have room once the file had only its first @kept bytes. */
int nu_storage_check_move(int fd, uint64_t kept, uint64_t offset, const struct layout *layout);

/* Maps the file that @bus has open, and makes sure that it has been grown. May give RACED. */
int nu_storage_map(struct nudge_bus *bus);

/*
 * Makes sure that the segment's first @end bytes have storage. Returns 0, -ENOSPC or the like, or
 * -EBADF if the host has closed the bus's fd. It writes no byte, so callers may race. Its cost
 * grows with all of @end beyond `layout.reserved`, so ask for large steps. A bus that is not named
 * needs nothing, and gives 0.
 */
int nu_storage_extend(const struct nudge_bus *bus, size_t end);

/* The same for just the bytes from @start up to @end, which are a queue's cells. */
int nu_storage_fill(const struct nudge_bus *bus, size_t start, size_t end);

#endif
