/*
 * channels.c: looks up names in a set. Once that is sorted and has no overlaps, at most one item
 * covers a name, and a binary search finds it. So overlapping arguments repeat nothing, and many
 * cost little.
 */
#include "channels.h"

#include <stdlib.h>
#include <string.h>

static bool covers(const struct channel *wide, const struct channel *narrow)
{
	if (wide->prefix)
		return strncmp(wide->name, narrow->name, strlen(wide->name)) == 0;
	return !narrow->prefix && strcmp(wide->name, narrow->name) == 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct channel *)a)->name, ((const struct channel *)b)->name);
}

static int compare_to_item(const void *key, const void *item)
{
	return covers(item, key) ? 0 : compare_names(key, item);
}

void channels_normalize(struct channels *set)
{
	size_t kept = 0;

	qsort(set->items, set->count, sizeof *set->items, compare_names);
	for (size_t i = 0; i < set->count; i++) {
		struct channel item = set->items[i];

		/* Swap, so that an allocated name that is taken out stays in the array. */
		if (kept == 0 || !covers(&set->items[kept - 1], &item)) {
			set->items[i] = set->items[kept];
			set->items[kept++] = item;
		}
	}
	set->count = kept;
}

static bool is_covered(const struct channels *set, const struct channel *channel)
{
	const struct channel *found =
		bsearch(channel, set->items, set->count, sizeof *channel, compare_to_item);

	return found && covers(found, channel);
}

bool channels_contain(const struct channels *set, const char *name)
{
	return is_covered(set, &(struct channel){.name = name});
}

void channels_overlap(const struct channels *set, const char *name, bool prefix,
                      void (*visit)(const struct channel *part))
{
	struct channel other = {name, prefix};

	if (is_covered(set, &other)) {
		visit(&other);
		return;
	}
	for (size_t i = 0; prefix && i < set->count; i++)
		if (covers(&other, &set->items[i]))
			visit(&set->items[i]);
}
