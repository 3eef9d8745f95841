/*
 * alloc.h: the heap, growing buffers and arenas. All zeros is an empty buffer or arena.
 * What a client can make us allocate is limited, so running out simply ends the worker.
 */
#ifndef SERVER_ALLOC_H
#define SERVER_ALLOC_H

#include <stddef.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The memory is zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t size);
/* The copy of NULL is NULL. */
char *duplicate(const char *text);

struct buffer {
	char *data;
	size_t size, capacity;
};

void buffer_reserve(struct buffer *buffer, size_t more);
/* Remove the first @size bytes. A large buffer that this empties gives its memory back. */
void buffer_consume(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (buffer->capacity - buffer->size <= size)
		buffer_reserve(buffer, size);
	memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

/* Many small allocations that are freed together. */
struct arena {
	struct chunk *chunks;
	size_t size; /* of all chunks */
};

/* The memory is zeroed. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t size);
/* Copy @size bytes and add a NUL. */
char *arena_copy(struct arena *arena, const char *data, size_t size);
__attribute__((format(printf, 2, 3), nonnull)) char *arena_format(struct arena *arena,
                                                                  const char *format, ...);
/* Free the contents, but keep a small chunk so that the next use needs no allocation. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
