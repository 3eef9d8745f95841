/*
 * utf8.c: text, through utf8proc. The C library's decoder would depend on the locale, and accept
 * more than PostgreSQL does.
 */
#include "base/utf8.h"

#include <utf8proc.h>

/* The size of the character at @data, or 0 if none of the @size bytes there make one. */
static size_t character_size(const char *data, size_t size)
{
	utf8proc_int32_t character;
	utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)data, size, &character);

	return used > 0 ? used : 0;
}

size_t utf8_span(const char *data, size_t size)
{
	size_t at = 0;

	while (at < size) {
		/* Every query and payload comes through here, so ASCII is spared the call. */
		if ((signed char)data[at] > 0) {
			at++;
			continue;
		}

		size_t step = data[at] ? character_size(data + at, size - at) : 0;

		if (step == 0)
			break;
		at += step;
	}
	return at;
}

size_t utf8_length(const char *text, size_t size)
{
	size_t length = 0;

	for (size_t at = 0, step; (step = character_size(text + at, size - at)); at += step)
		length++;
	return length;
}

char *utf8_put(char *to, uint32_t character)
{
	return to + utf8proc_encode_char(character, (uint8_t *)to);
}
