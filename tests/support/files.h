/* files.h: temporary directories, and the files in them. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Make an empty directory under TMPDIR, and put its name in @path. */
void make_temporary_directory(char path[static PATH_MAX]);

/* Remove a directory with all that it holds, following no link. False if something is left. */
bool remove_tree(const char *path);

int count_files(const char *directory);
void write_file(const char *path, const void *data, size_t size);

#endif
