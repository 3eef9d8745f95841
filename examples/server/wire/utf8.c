/* utf8.c: the C library's decoder depends on the locale and accepts more than PostgreSQL does. */
#include "wire/utf8.h"

static bool continues(unsigned char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The size of the multi-byte character at @bytes, or 0 if there is none. */
static size_t sequence_size(const unsigned char *bytes, size_t available)
{
	static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t character = bytes[0] & (0xffu >> size);

	if (bytes[0] < 0xc0 || size > available)
		return 0;
	for (size_t i = 1; i < size; i++) {
		if (!continues(bytes[i]))
			return 0;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = character >= 0xd800 && character <= 0xdfff;

	return character >= least[size] && character <= 0x10ffff && !surrogate ? size : 0;
}

size_t utf8_span(const char *data, size_t size)
{
	const unsigned char *bytes = (const unsigned char *)data;
	size_t at = 0;

	for (size_t step = 1; at < size && step > 0; at += step)
		step = bytes[at] > 0 && bytes[at] < 0x80 ? 1 : sequence_size(bytes + at, size - at);
	return at;
}

bool utf8_check(const char *data, size_t size, struct error *error)
{
	size_t valid = utf8_span(data, size);

	return valid == size ||
	       fail(error, INVALID_ENCODING, "invalid byte sequence for encoding \"UTF8\": 0x%02x",
	            (unsigned char)data[valid]);
}

size_t utf8_length(const char *text, size_t size)
{
	size_t length = 0;

	for (size_t i = 0; i < size; i++)
		length += !continues(text[i]);
	return length;
}

char *utf8_put(char *to, uint32_t character)
{
	static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*to++ = (char)(lead[more] | character >> 6 * more);
	while (more-- > 0)
		*to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return to;
}
