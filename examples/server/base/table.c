/* table.c: chained hashing that doubles when full. A few entries are simply searched in order. */
#include "base/table.h"

#include <stdlib.h>

#include "base/alloc.h"

enum {
	FEW = 4
};

/* FNV-1a, with its better upper half folded into the bits that choose a bucket. */
static uint64_t hash_of(const char *key)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	while (*key)
		hash = (hash ^ (unsigned char)*key++) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

static struct entry **bucket_of(const struct table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->capacity - 1)];
}

static void chain(struct table *table, struct entry *entry)
{
	struct entry **bucket = bucket_of(table, entry->hash);

	entry->collision = *bucket;
	*bucket = entry;
}

void *table_find(const struct table *table, const char *key)
{
	uint64_t hash = hash_of(key);
	struct entry *entry = table->buckets ? *bucket_of(table, hash) : table_first(table);

	while (entry && (entry->hash != hash || strcmp(entry->key, key) != 0))
		entry = table->buckets ? entry->collision : table_next(entry);
	return entry;
}

void table_add(struct table *table, struct entry *entry, const char *key)
{
	*entry = (struct entry){.key = key, .hash = hash_of(key)};
	list_add(&table->order, &entry->order);
	if (++table->count <= table->capacity) {
		chain(table, entry);
	} else if (table->count > FEW) {
		free(table->buckets);
		table->capacity = 2 * (table->count - 1);
		table->buckets = allocate(table->capacity * sizeof(struct entry *));
		for (entry = table_first(table); entry; entry = table_next(entry))
			chain(table, entry);
	}
}

void table_remove(struct table *table, struct entry *entry)
{
	if (table->buckets) {
		struct entry **place = bucket_of(table, entry->hash);

		while (*place != entry)
			place = &(*place)->collision;
		*place = entry->collision;
	}
	list_remove(&table->order, &entry->order);
	if (--table->count == 0) {
		free(table->buckets);
		*table = (struct table){0};
	}
}
