/*
 * saslprep.c: the two steps that change a password. The rest of SASLprep only prohibits some, and
 * libpq then uses the password as it is. Both forms are accepted, so there is no need to know
 * which.
 */
#include "access/saslprep.h"

#include <utf8proc.h>

#include "base/utf8.h"
#include "common/alloc.h"
#include "common/buffer.h"

/* Table C.1.2 of RFC 3454. U+200B is in both tables, and libpq makes it a space. */
static bool becomes_space(int32_t c)
{
	return c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200b) || c == 0x202f ||
	       c == 0x205f || c == 0x3000;
}

/* Table B.1. */
static bool becomes_nothing(int32_t c)
{
	return c == 0xad || c == 0x34f || c == 0x1806 || (c >= 0x180b && c <= 0x180d) ||
	       (c >= 0x200b && c <= 0x200d) || c == 0x2060 || (c >= 0xfe00 && c <= 0xfe0f) ||
	       c == 0xfeff;
}

char *saslprep(const char *password)
{
	struct buffer mapped = {0};
	int32_t c;

	for (const uint8_t *at = (const uint8_t *)password; *at;) {
		char bytes[4];

		at += utf8proc_iterate(at, -1, &c);
		if (becomes_space(c))
			buffer_append(&mapped, " ", 1);
		else if (!becomes_nothing(c))
			buffer_append(&mapped, bytes, utf8_put(bytes, c) - bytes);
	}
	buffer_append(&mapped, "", 1);

	/* An empty result is prohibited, or the empty password would do. */
	const char *kept = mapped.size > 1 ? mapped.data : NULL;
	char *result = kept ? allocated(utf8proc_NFKC((const uint8_t *)kept)) : duplicate(password);

	buffer_free(&mapped);
	return result;
}
