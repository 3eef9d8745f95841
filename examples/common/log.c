/* log.c: a line is put together on the stack, so that running out of memory can be logged too. */
#include "common/log.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/escape.h"

#define SELDOM (10 * SECOND)

enum {
	MAX_HEADING = 128
};

static struct log_style style = {.program = "", .escape = escape_ascii};

void log_set_style(struct log_style chosen)
{
	style = chosen;
	if (!style.escape)
		style.escape = escape_ascii;
}

/* Write what comes before a line's text, and return its end. */
static char *put_heading(char *to)
{
	if (style.stamped) {
		time_t seconds = time(NULL);
		struct tm parts;
		char stamp[32];

		strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
		snprintf(to, MAX_HEADING, "%s %s[%d]: ", stamp, style.program, (int)getpid());
	} else {
		snprintf(to, MAX_HEADING, "%s: ", style.program);
	}
	return to + strlen(to);
}

void log_vline(const char *format, va_list arguments)
{
	char text[MAX_LOG_TEXT + 1], line[MAX_HEADING + ESCAPED_BYTE * sizeof text];

	vsnprintf(text, sizeof text, format, arguments);

	char *end = style.escape(put_heading(line), text, strlen(text));

	*end++ = '\n';
	if (style.write) {
		style.write(line, end - line);
		return;
	}

	ssize_t written = write(STDERR_FILENO, line, end - line);

	(void)written; /* there is nowhere to report that the log has failed */
}

void log_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
}

void log_seldom(int64_t *last, const char *format, ...)
{
	va_list arguments;

	if (*last && now() - *last < SELDOM)
		return;
	*last = now();
	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
}

void die(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
	_exit(status); /* other threads may be inside libraries that exit() would tear down */
}
