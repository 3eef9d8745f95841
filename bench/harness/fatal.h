/*
 * fatal.h: logs an error and ends the process.
 * Unlike die() these call exit(), whose handler stops the children and removes their files.
 */
#ifndef BENCH_FATAL_H
#define BENCH_FATAL_H

#include "common/macros.h"

_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

/* Adds what errno means. */
_Noreturn void fatal_errno(const char *format, ...) PRINTF_LIKE(1);

/* For a mistake on the command line, which has an exit status of its own. */
_Noreturn void fatal_usage(const char *format, ...) PRINTF_LIKE(1);

#endif
