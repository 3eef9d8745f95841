/* buffer.h: bytes that grow at their end. All zeros is an empty buffer. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/big_endian.h"

/* Its user may lower `size` to drop bytes from the end, or raise it over bytes it has reserved. */
struct buffer {
	char *data;
	size_t size, capacity;
};

/* The slow path of buffer_reserve(). */
void buffer_grow(struct buffer *buffer, size_t more);

/* Make room for @more bytes, and return where they go. That is never NULL. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->capacity - buffer->size <= more)
		buffer_grow(buffer, more);
	return buffer->data + buffer->size;
}

/* @data may be NULL if @size is 0. */
static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	char *to = buffer_reserve(buffer, size);

	if (size > 0)
		memcpy(to, data, size);
	buffer->size += size;
}

/* Append the low @width bytes of @value, in big-endian order. */
static inline void buffer_append_number(struct buffer *buffer, uint64_t value, size_t width)
{
	big_endian_store(buffer_reserve(buffer, width), value, width);
	buffer->size += width;
}

/* Remove the first @size bytes. A large buffer that this empties gives its memory back. */
void buffer_consume(struct buffer *buffer, size_t size);
/* Leaves the buffer empty, and fit for use. */
void buffer_free(struct buffer *buffer);

#endif
