/* log.c: each line is a single write, so the lines of different processes never mix. */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/config.h"

void log_event(const char *format, ...)
{
	char text[512], printable[4 * sizeof text], stamp[32];
	time_t seconds = time(NULL);
	struct tm parts;
	va_list arguments;
	size_t size = 0;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	for (const unsigned char *c = (unsigned char *)text; *c; c++)
		size += snprintf(printable + size, sizeof printable - size,
		                 *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", *c);
	strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
	dprintf(STDERR_FILENO, "%s nudge-server[%d]: %.*s\n", stamp, (int)getpid(), (int)size,
	        printable);
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}
