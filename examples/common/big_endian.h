/* big_endian.h: unsigned numbers of 1 to 8 bytes in network order, at any alignment. */
#ifndef COMMON_BIG_ENDIAN_H
#define COMMON_BIG_ENDIAN_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t big_endian_load(const char *bytes, size_t width)
{
	uint64_t value = 0;

	for (size_t i = 0; i < width; i++)
		value = value << 8 | (unsigned char)bytes[i];
	return value;
}

/* Load a number, and move *@at past it. */
static inline uint64_t big_endian_take(const char **at, size_t width)
{
	*at += width;
	return big_endian_load(*at - width, width);
}

/* Store the low @width bytes of @value. */
static inline void big_endian_store(char *bytes, uint64_t value, size_t width)
{
	for (; width > 0; value >>= 8)
		bytes[--width] = (char)value;
}

#endif
