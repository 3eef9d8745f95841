/* list.h: strings in a row, any of which may be NULL. All zeros is an empty list. */
#ifndef SERVER_LIST_H
#define SERVER_LIST_H

#include <string.h>

#include "base/arena.h"

struct list {
	const char **items;
	size_t count, capacity;
};

/* The list lives as long as @arena. It does not copy @item. */
static inline void list_append(struct list *list, const char *item, struct arena *arena)
{
	if (list->count == list->capacity) {
		const char **old = list->items;

		list->capacity = old ? 2 * list->capacity : 8;
		list->items = arena_allocate(arena, list->capacity * sizeof *old);
		if (old)
			memcpy(list->items, old, list->count * sizeof *old);
	}
	list->items[list->count++] = item;
}

#endif
