/*
 * directory.h: the directory of a named bus, and the names in it.
 *
 * Nobody holds a lock to create a bus. Whatever has to be set up first is made as a draft, under
 * another name, and gets its real name in one last step. So a creator that is killed or stopped
 * holds nobody up, and no other user finds a file that has the wrong mode or group.
 */
#ifndef NUDGE_BUS_NAMED_DIRECTORY_H
#define NUDGE_BUS_NAMED_DIRECTORY_H

#include <errno.h>
#include <stdbool.h>

#include "nudge.h"
#include "os/lock_file.h"

#define SEGMENT_FILE "segment"
#define DRAFT_PREFIX "segment.draft." /* of a segment that is being made */
#define FIFO_PREFIX "segment.fifo."

/* Somebody else has changed the directory since we looked, so the open must start again. */
#define RACED (-ESTALE)

/* Opens the @directory at @path. */
int nu_directory_open(struct fd *directory, const char *path);

/* Makes the directory @path. Returns RACED if somebody else has. */
int nu_directory_make(const char *path, const struct nudge_bus_options *options);

/* Gives the file or directory @fd the mode and the group that the @options ask for. */
int nu_directory_set_access(int fd, const struct nudge_bus_options *options, bool is_directory);

/* Returns 1 if @name in @directory leads to @file, 0 if elsewhere or nowhere, or an error. */
int nu_directory_leads_to(int directory, const char *name, const struct lock_file *file);

/* Removes what it can of the files whose names begin with @prefix. */
void nu_directory_remove_files(int directory, const char *prefix);

#endif
