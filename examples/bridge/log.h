/* SPDX-License-Identifier: MIT */
/*
 * log.h: the log, which is standard error, and the clock. Any thread may use them.
 */
#ifndef LOG_H
#define LOG_H

#include <stdint.h>

#define EXIT_USAGE 2
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Writes one line, in which nothing but printable ASCII is left as it is. */
void log_line(const char *format, ...) PRINTF_LIKE(1);
/* The same, for what traffic can cause: at most once in 10 seconds for each @last. */
void log_seldom(int64_t *last, const char *format, ...) PRINTF_LIKE(2);
/* Logs, and ends the process at once with @status. */
_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2);
/* Returns the result of an allocation, or dies if there is none. */
void *must(void *memory) __attribute__((returns_nonnull));

int64_t now_ms(void);

#endif
