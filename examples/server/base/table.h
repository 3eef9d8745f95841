/*
 * table.h: a hash table from strings to items, which remembers the order in which they were added.
 * The items embed its entries, so it allocates nothing for each.
 */
#ifndef SERVER_TABLE_H
#define SERVER_TABLE_H

#include <stddef.h>
#include <stdint.h>
#include <urcu/hlist.h>
#include <urcu/list.h>

/* The first member of an item, so that a pointer to one is a pointer to the other. */
struct entry {
	struct cds_list_head order;
	struct cds_hlist_node bucket; /* this and `hash` are set only if the table has buckets */
	uint64_t hash;
	const char *key; /* the item keeps it alive */
};

/* A table points to itself, so it must not be moved. */
struct table {
	struct cds_list_head order;     /* of its entries, oldest first */
	struct cds_hlist_head *buckets; /* NULL until it has had more than a few entries */
	size_t bucket_count, count;
};

/* An empty table holds no memory, so there is no call to free one. */
void table_init(struct table *table);
/* Returns the item, or NULL. */
void *table_find(const struct table *table, const char *key);
/* @key must not be in the table. */
void table_add(struct table *table, struct entry *entry, const char *key);
void table_remove(struct table *table, struct entry *entry);

/* These walk the items from the oldest or the newest, and return NULL past the end. */

static inline void *table_item_at(const struct table *table, struct cds_list_head *link)
{
	return link == &table->order ? NULL : cds_list_entry(link, struct entry, order);
}

static inline void *table_first(const struct table *table)
{
	return table_item_at(table, table->order.next);
}

static inline void *table_next(const struct table *table, const struct entry *entry)
{
	return table_item_at(table, entry->order.next);
}

static inline void *table_last(const struct table *table)
{
	return table_item_at(table, table->order.prev);
}

static inline void *table_previous(const struct table *table, const struct entry *entry)
{
	return table_item_at(table, entry->order.prev);
}

#endif
