/* fatal.c: errors go through the programs' common log, which escapes the text that they quote. */
#include "fatal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"

void fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void fatal_errno(const char *format, ...)
{
	int cause = errno;
	char text[MAX_LOG_TEXT + 1];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	fatal("%s: %s", text, strerror(cause));
}

void fatal_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
	exit(EXIT_USAGE);
}
