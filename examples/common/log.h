/*
 * log.h: messages on standard error. Each is one line, whatever a user or a server has put into its
 * text, and is written in one call, so that the lines of threads and processes do not mix.
 */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/macros.h"

/* A longer text is cut short. It has room for a path of any length, and words around it. */
enum {
	MAX_LOG_TEXT = 8191
};

struct log_style {
	const char *program; /* starts each line */
	bool stamped;        /* with the time in UTC before it, and the pid after */
	/* Stands in for escape_ascii() unless NULL, and also writes at most ESCAPED_BYTE a byte. */
	char *(*escape)(char *to, const char *text, size_t size);
	/* Unless NULL, takes each line, with its newline, in place of standard error. */
	void (*write)(char *line, size_t size);
};

/* Call this before the first message, and while the program has only one thread. */
void log_set_style(struct log_style style);

void log_line(const char *format, ...) PRINTF_LIKE(1);
void log_vline(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
/* For what traffic can cause: log at most once in 10 seconds for each @last, which starts as 0. */
void log_seldom(int64_t *last, const char *format, ...) PRINTF_LIKE(2);

/* Log, and end the process at once. No exit handler runs, and no stream is flushed. */
_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2);

#endif
