/* SPDX-License-Identifier: MIT */
/*
 * log.c: one event is one line, whatever a server or a user put into its text.
 */
#include "log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MAX_TEXT 1024
#define SELDOM_MS 10000

static void write_line(const char *format, va_list arguments)
{
	char text[MAX_TEXT], line[4 * MAX_TEXT], *end = line;

	vsnprintf(text, sizeof text, format, arguments);
	for (const unsigned char *c = (unsigned char *)text; *c; c++) {
		if (isgraph(*c))
			*end++ = (char)*c;
		else if (!isspace(*c))
			end += sprintf(end, "\\x%02x", *c);
		else if (c[1] && !isspace(c[1]))
			*end++ = ' ';
	}
	fprintf(stderr, "nudge-bridge: %.*s\n", (int)(end - line), line);
}

void log_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(format, arguments);
	va_end(arguments);
}

void log_seldom(int64_t *last, const char *format, ...)
{
	va_list arguments;

	if (*last && now_ms() - *last < SELDOM_MS)
		return;
	*last = now_ms();
	va_start(arguments, format);
	write_line(format, arguments);
	va_end(arguments);
}

void die(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(format, arguments);
	va_end(arguments);
	_exit(status); /* other threads may be inside libraries that exit() would tear down */
}

void *must(void *memory)
{
	if (!memory)
		die(EXIT_FAILURE, "out of memory; try a smaller --buffer");
	return memory;
}

int64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
