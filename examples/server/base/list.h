/* list.h: a doubly linked list whose links live in its items. All zeros is an empty list. */
#ifndef SERVER_LIST_H
#define SERVER_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct link {
	struct link *previous, *next;
};

struct list {
	struct link *first, *last;
};

/* A link belongs to one list, and is either in it or in none. */
static inline bool list_has(const struct list *list, const struct link *link)
{
	return link->previous || list->first == link;
}

/* Does nothing if @link is there already. */
static inline void list_add(struct list *list, struct link *link)
{
	if (list_has(list, link))
		return;
	*link = (struct link){.previous = list->last};
	*(list->last ? &list->last->next : &list->first) = link;
	list->last = link;
}

/* Does nothing if @link is not there. */
static inline void list_remove(struct list *list, struct link *link)
{
	if (!list_has(list, link))
		return;
	*(list->first == link ? &list->first : &link->previous->next) = link->next;
	*(link->next ? &link->next->previous : &list->last) = link->previous;
	*link = (struct link){0};
}

#endif
