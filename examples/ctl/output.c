/* SPDX-License-Identifier: MIT */
/*
 * output.c: prints names and payloads, which may hold any bytes.
 * Nothing in them can end a line or a string, or steer a terminal, and they can be recovered.
 */
#include "ctl.h"

#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#define NOT_UTF8 (-1)

/* Decodes the character at @text, or gives NOT_UTF8 for its first byte. Returns the length. */
static size_t decode(const char *text, const char *end, long *code)
{
	mbstate_t state = {0};
	wchar_t wide;

	*code = (unsigned char)*text;
	if (*code < 0x80)
		return 1;

	size_t length = mbrtowc(&wide, text, end - text, &state);
	bool valid = length >= 2 && length <= 4 && wide <= 0x10ffff;

	*code = valid ? wide : NOT_UTF8;
	return valid ? length : 1;
}

/* Controls, line separators, and the marks that reorder the text around them. */
static bool is_unsafe(long code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Returns whether all of @text was UTF-8. */
static bool escape(FILE *to, const char *text, size_t size, bool json)
{
	static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
	const char *end = text + size;
	bool valid = true;

	for (size_t length; text < end; text += length) {
		const char *found = *text ? strchr(json ? special : special + 1, *text) : NULL;
		long code;

		length = decode(text, end, &code);
		valid = valid && code != NOT_UTF8;
		if (found)
			fprintf(to, "\\%c", letters[found - special]);
		else if (!is_unsafe(code))
			fwrite(text, 1, length, to);
		else if (json)
			fprintf(to, "\\u%04lx", code == NOT_UTF8 ? 0xfffdL : code);
		else
			for (size_t i = 0; i < length; i++)
				fprintf(to, "\\x%02x", (unsigned char)text[i]);
	}
	return valid;
}

void print_escaped(FILE *to, const char *text, size_t size)
{
	escape(to, text, size, false);
}

void print_json_text(const char *key, const char *text, size_t size)
{
	printf("\"%s\":\"", key);
	if (!escape(stdout, text, size, true)) {
		printf("\",\"%s_hex\":\"", key);
		for (size_t i = 0; i < size; i++)
			printf("%02x", (unsigned char)text[i]);
	}
	putchar('"');
}

int complain(int status, const char *format, ...)
{
	char line[8192];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	fputs("nudgectl: ", stderr);
	print_escaped(stderr, line, strlen(line));
	fputc('\n', stderr);
	return status;
}
