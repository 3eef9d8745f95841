/* databases.c: a list that only grows. Two workers may add the same name, which does no harm. */
#include "process/databases.h"

#include <stdio.h>
#include <string.h>

const char *databases_at(const struct databases *databases, unsigned index)
{
	return databases->entries[index].written ? databases->entries[index].prefix : NULL;
}

void databases_add(struct databases *databases, const char *prefix)
{
	unsigned count = databases->count;

	if (count > MAX_DATABASES)
		return;
	for (unsigned i = 0; i < count; i++) {
		const char *known = databases_at(databases, i);

		if (known && strcmp(known, prefix) == 0)
			return;
	}

	unsigned index = databases->count++;

	if (index < MAX_DATABASES) {
		struct database *entry = &databases->entries[index];

		snprintf(entry->prefix, sizeof entry->prefix, "%s", prefix);
		entry->written = true;
	}
}
