/* arena.h: many small allocations that are freed together. All zeros is an empty arena. */
#ifndef SERVER_ARENA_H
#define SERVER_ARENA_H

#include <stddef.h>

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
