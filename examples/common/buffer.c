/* buffer.c: the capacity doubles as it grows, so appending takes constant time on average. */
#include "common/buffer.h"

#include <stdlib.h>

#include "common/alloc.h"
#include "common/macros.h"

enum {
	FIRST_CAPACITY = 512,
	LARGEST_KEPT = 8 * KIB, /* when empty: a server has thousands of idle buffers */
};

void buffer_grow(struct buffer *buffer, size_t more)
{
	size_t capacity = buffer->capacity ? buffer->capacity : FIRST_CAPACITY;

	while (capacity - buffer->size <= more) {
		if (capacity > SIZE_MAX / 4)
			die_out_of_memory();
		capacity *= 2;
	}
	buffer->data = allocated(realloc(buffer->data, capacity));
	buffer->capacity = capacity;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	if (buffer->size > 0 && size > 0)
		memmove(buffer->data, buffer->data + size, buffer->size);
	else if (buffer->size == 0 && buffer->capacity > LARGEST_KEPT)
		buffer_free(buffer);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
