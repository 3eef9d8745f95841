/* escape.c: bytes as printable ASCII, whatever the locale. */
#include "common/escape.h"

char *escape_hex(char *to, const char *data, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		unsigned char byte = data[i];

		*to++ = digits[byte / 16];
		*to++ = digits[byte % 16];
	}
	return to;
}

char *escape_ascii(char *to, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] >= ' ' && text[i] <= '~') {
			*to++ = text[i];
		} else {
			*to++ = '\\';
			*to++ = 'x';
			to = escape_hex(to, &text[i], 1);
		}
	}
	return to;
}
