/*
 * table.h: a hash table from strings to the items that embed its entries. It remembers the order
 * in which they were added. All zeros is an empty table.
 */
#ifndef SERVER_TABLE_H
#define SERVER_TABLE_H

#include <stdint.h>

#include "base/list.h"

/* The first member of an item, so that a pointer to one is a pointer to the other. */
struct entry {
	struct link order;
	struct entry *collision;
	const char *key; /* the item keeps it alive */
	uint64_t hash;
};

struct table {
	struct entry **buckets;
	size_t capacity, count;
	struct list order;
};

void *table_find(const struct table *table, const char *key);
void table_add(struct table *table, struct entry *entry, const char *key);
/* A table that is emptied holds no memory. */
void table_remove(struct table *table, struct entry *entry);

static inline void *table_first(const struct table *table)
{
	return table->order.first;
}

static inline void *table_last(const struct table *table)
{
	return table->order.last;
}

static inline void *table_previous(const struct entry *entry)
{
	return entry->order.previous;
}

static inline void *table_next(const struct entry *entry)
{
	return entry->order.next;
}

#endif
