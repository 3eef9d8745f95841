/*
 * error.c: formats an error. Its message is always valid text: it ends before the first byte that
 * is not, whether that is from bad input or from a character that did not fit.
 */
#include "wire/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

void error_set(struct error *error, const char *code, const char *format, ...)
{
	va_list arguments;

	*error = (struct error){.code = code};
	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	error->message[utf8_span(error->message, strlen(error->message))] = '\0';
}
