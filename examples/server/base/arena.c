/* arena.c: an arena is a list of chunks that grow in size, and allocates from the newest. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

enum {
	SMALLEST_CHUNK = 512,
	LARGEST_KEPT = 8192, /* by arena_reset() */
};

struct chunk {
	struct chunk *older;
	size_t used, capacity;
	_Alignas(uint64_t) char data[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
	struct chunk *chunk = arena->chunks;

	size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	if (!chunk || chunk->capacity - chunk->used < size) {
		size_t capacity = SMALLEST_CHUNK + size + arena->size / 2;

		chunk = allocated(malloc(sizeof *chunk + capacity));
		*chunk = (struct chunk){.older = arena->chunks, .capacity = capacity};
		arena->chunks = chunk;
		arena->size += capacity;
	}
	chunk->used += size;
	return memset(chunk->data + chunk->used - size, 0, size);
}

char *arena_copy(struct arena *arena, const char *data, size_t size)
{
	char *copy = arena_allocate(arena, size + 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);

	char *text = arena_allocate(arena, size);

	va_start(arguments, format);
	vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return text;
}

static void free_chunks(struct chunk *chunk)
{
	for (struct chunk *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk);
	}
}

void arena_reset(struct arena *arena)
{
	struct chunk *newest = arena->chunks;

	if (!newest || newest->capacity > LARGEST_KEPT) {
		arena_free(arena);
		return;
	}
	free_chunks(newest->older);
	*newest = (struct chunk){.capacity = newest->capacity};
	arena->size = newest->capacity;
}

void arena_free(struct arena *arena)
{
	free_chunks(arena->chunks);
	*arena = (struct arena){0};
}
