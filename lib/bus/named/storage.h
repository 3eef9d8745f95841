/*
 * storage.h: the file that holds a named bus's segment.
 *
 * A creator links a file that holds only the header into place. Whoever opens it then reserves the
 * rest, whose initial state is all zero, and marks the header READY. Anyone can repeat any step,
 * and racing creators reserve the memory once between them. If there is no room, the file is
 * marked ABANDONED and unlinked, and nobody has touched memory that is not there.
 *
 * [storage] The state is seq_cst, and becomes READY after the reserving. So whoever sees READY
 * finds the file at its full size.
 */
#ifndef NUDGE_BUS_NAMED_STORAGE_H
#define NUDGE_BUS_NAMED_STORAGE_H

#include "bus/bus.h"

/* Links a file that holds just @header into @directory. Gives RACED if another came first. */
int nu_storage_create(struct fd directory, const struct header *header,
                      const struct nudge_bus_options *options);

/* Opens the segment in @directory as @file, with @access O_RDONLY or O_RDWR. */
int nu_storage_open(struct lock_file *file, struct fd directory, int access);

/* Reads and checks the header of the file @fd. */
int nu_storage_read_header(int fd, struct header *header, struct layout *layout);

/* Maps the file that @bus has open, and makes sure that all of it has storage. May give RACED. */
int nu_storage_map(struct nudge_bus *bus);

#endif
