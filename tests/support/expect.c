/* expect.c: what becomes of a failure or a skip. */
#include "expect.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_SKIPPED 77

static void print_and_exit(enum outcome outcome, const char *text)
{
	fprintf(stderr, "%s: %s\n", outcome == SKIPPED ? "skipped" : "FAILED", text);
	_exit(outcome == SKIPPED ? EXIT_SKIPPED : EXIT_FAILURE);
}

static void (*report_outcome)(enum outcome outcome, const char *text) = print_and_exit;

void report_outcomes_to(void (*report)(enum outcome outcome, const char *text))
{
	report_outcome = report;
}

void skip(const char *reason)
{
	report_outcome(SKIPPED, reason);
	abort();
}

void failed(const char *file, int line, const char *format, ...)
{
	const char *slash = strrchr(file, '/');
	char text[1024];
	int used = snprintf(text, sizeof text, "%s:%d: ", slash ? slash + 1 : file, line);
	va_list arguments;

	va_start(arguments, format);
	/* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong when given several files */
	vsnprintf(text + used, sizeof text - used, format, arguments);
	va_end(arguments);
	report_outcome(FAILED, text);
	abort();
}
