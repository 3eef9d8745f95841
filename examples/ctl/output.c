/* output.c: escapes names and payloads, which may hold any bytes. nudgectl(1) has the rules. */
#include "output.h"

#include <stdio.h>
#include <utf8proc.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/log.h"

enum {
	NOT_UTF8 = -1,
	REPLACEMENT_CHARACTER = 0xfffd,
	JSON_ESCAPED_BYTE = 6, /* the most that one byte becomes, as in \u001b */
};

/* Returns the size of the character at @text. A byte that starts none has the @code NOT_UTF8. */
static size_t decode(const char *text, const char *end, int32_t *code)
{
	utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, end - text, code);

	if (size > 0)
		return size;
	*code = NOT_UTF8;
	return 1;
}

/* NOT_UTF8, controls, line separators, and the marks that reorder the text around them. */
static bool is_unsafe(int32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* What follows the backslash, for a character that C and JSON both escape so; or 0. */
static char escape_letter(int32_t code)
{
	switch (code) {
	case '\\':
		return '\\';
	case '\n':
		return 'n';
	case '\r':
		return 'r';
	case '\t':
		return 't';
	default:
		return 0;
	}
}

/* Write the character @code, which is the @size bytes at @bytes, and return the end. */
static char *put_character(char *to, int32_t code, const char *bytes, size_t size)
{
	char letter = escape_letter(code);

	if (letter) {
		*to++ = '\\';
		*to++ = letter;
		return to;
	}
	if (is_unsafe(code))
		return escape_ascii(to, bytes, size);
	memcpy(to, bytes, size);
	return to + size;
}

char *escape_text(char *to, const char *text, size_t size)
{
	for (const char *end = text + size; text < end; text += size) {
		int32_t code;

		size = decode(text, end, &code);
		to = put_character(to, code, text, size);
	}
	return to;
}

/* Clears *@valid unless all of @text is UTF-8. May write a NUL after the end that it returns. */
static char *escape_json(char *to, const char *text, size_t size, bool *valid)
{
	for (const char *end = text + size; text < end; text += size) {
		int32_t code;

		size = decode(text, end, &code);
		*valid = *valid && code != NOT_UTF8;
		if (code == '"')
			to = stpcpy(to, "\\\"");
		else if (is_unsafe(code) && !escape_letter(code))
			to += snprintf(to, JSON_ESCAPED_BYTE + 1, "\\u%04x",
			               (uint16_t)(code == NOT_UTF8 ? REPLACEMENT_CHARACTER : code));
		else
			to = put_character(to, code, text, size);
	}
	return to;
}

/* Room for @size bytes in any of their escaped forms, until the next call. */
static char *room_to_escape(size_t size)
{
	static struct buffer room;

	return buffer_reserve(&room, JSON_ESCAPED_BYTE * size + 1);
}

static void print_between(const char *start, const char *end)
{
	fwrite(start, 1, end - start, stdout);
}

void print_text(const char *text, size_t size)
{
	char *escaped = room_to_escape(size);

	print_between(escaped, escape_text(escaped, text, size));
}

void print_json_text(const char *key, const char *text, size_t size)
{
	char *escaped = room_to_escape(size);
	bool valid = true;

	printf("\"%s\":\"", key);
	print_between(escaped, escape_json(escaped, text, size, &valid));
	if (!valid) {
		printf("\",\"%s_hex\":\"", key);
		print_between(escaped, escape_hex(escaped, text, size));
	}
	putchar('"');
}

int complain(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
	return status;
}
