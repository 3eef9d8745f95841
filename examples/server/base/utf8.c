/*
 * utf8.c: text, through utf8proc. The C library's decoder would depend on the locale, and accept
 * more than PostgreSQL does.
 */
#include "base/utf8.h"

#include <utf8proc.h>

/* The size of the character at @at, or 0 or less if no whole and valid one ends by @end. */
static ptrdiff_t character_size(const char *at, const char *end)
{
	utf8proc_int32_t character;

	return utf8proc_iterate((const uint8_t *)at, end - at, &character);
}

size_t utf8_span(const char *data, size_t size)
{
	size_t span = 0;

	while (span < size) {
		/* Every query and payload comes through here, so ASCII is spared the call. */
		if ((signed char)data[span] > 0) {
			span++;
			continue;
		}

		ptrdiff_t step = data[span] ? character_size(data + span, data + size) : 0;

		if (step <= 0)
			break;
		span += step;
	}
	return span;
}

size_t utf8_length(const char *text, size_t size)
{
	const char *end = text + size;
	size_t length = 0;

	for (ptrdiff_t step; (step = character_size(text, end)) > 0; text += step)
		length++;
	return length;
}

char *utf8_put(char *to, uint32_t character)
{
	return to + utf8proc_encode_char(character, (uint8_t *)to);
}
