/* scratch.h: a temporary directory, which is removed when the benchmark ends. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <limits.h>

#include "common/macros.h"

/* The path of @name in that directory. */
void scratch_path(char path[PATH_MAX], const char *name);

/* Make or replace the file at @path, with this text. */
void scratch_write(const char *path, const char *format, ...) PRINTF_LIKE(2);

/* Remove any @directory, with all that is in it. */
void scratch_remove(const char *directory);

#endif
