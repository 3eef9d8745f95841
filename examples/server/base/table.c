/*
 * table.c: chained hashing, with twice the buckets whenever there are more entries than buckets.
 * Most tables of a session have only a few entries, and those are simply searched in order.
 */
#include "base/table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/alloc.h"
#include "common/random.h"

enum {
	FEW = 4, /* entries, which need no buckets; a power of two */
};

/*
 * Clients choose the keys. One that could work out their hashes could put all its names into one
 * bucket, and so slow down everyone on its worker. So each process hashes with a secret of its own.
 */
static uint64_t hash_of(const char *key)
{
	static unsigned char secret[XXH3_SECRET_SIZE_MIN];
	static bool have_secret;

	if (!have_secret) {
		random_fill(secret, sizeof secret);
		have_secret = true;
	}
	return XXH3_64bits_withSecret(key, strlen(key), secret, sizeof secret);
}

static struct cds_hlist_head *bucket_of(const struct table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->bucket_count - 1)];
}

void table_init(struct table *table)
{
	*table = (struct table){.order = CDS_LIST_HEAD_INIT(table->order)};
}

static struct entry *find_in_order(const struct table *table, const char *key)
{
	struct entry *entry = table_first(table);

	while (entry && strcmp(entry->key, key) != 0)
		entry = table_next(table, entry);
	return entry;
}

static struct entry *find_by_hash(const struct table *table, const char *key)
{
	uint64_t hash = hash_of(key);

	for (struct cds_hlist_node *node = bucket_of(table, hash)->next; node; node = node->next) {
		struct entry *entry = cds_hlist_entry(node, struct entry, bucket);

		if (entry->hash == hash && strcmp(entry->key, key) == 0)
			return entry;
	}
	return NULL;
}

void *table_find(const struct table *table, const char *key)
{
	return table->buckets ? find_by_hash(table, key) : find_in_order(table, key);
}

/* Give the table its first buckets, or twice as many. */
static void grow(struct table *table)
{
	bool hashed = table->buckets;

	free(table->buckets);
	table->bucket_count = 2 * table->count;
	table->buckets = allocate(table->bucket_count * sizeof *table->buckets);
	for (struct entry *entry = table_first(table); entry; entry = table_next(table, entry)) {
		if (!hashed)
			entry->hash = hash_of(entry->key);
		cds_hlist_add_head(&entry->bucket, bucket_of(table, entry->hash));
	}
}

void table_add(struct table *table, struct entry *entry, const char *key)
{
	if (table->count == (table->buckets ? table->bucket_count : FEW))
		grow(table);
	entry->key = key;
	cds_list_add_tail(&entry->order, &table->order);
	table->count++;
	if (table->buckets) {
		entry->hash = hash_of(key);
		cds_hlist_add_head(&entry->bucket, bucket_of(table, entry->hash));
	}
}

void table_remove(struct table *table, struct entry *entry)
{
	cds_list_del(&entry->order);
	if (table->buckets)
		cds_hlist_del(&entry->bucket);
	if (--table->count == 0) {
		free(table->buckets);
		table_init(table);
	}
}
