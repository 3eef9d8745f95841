/* channels.h: the set of names and prefixes that a bridge carries. */
#ifndef BRIDGE_CHANNELS_H
#define BRIDGE_CHANNELS_H

#include <stdbool.h>
#include <stddef.h>

struct channel {
	const char *name;
	bool prefix;
};

struct channels {
	struct channel *items;
	size_t count;
};

/* Sort @set, and take out each item that another covers. The calls below depend on that. */
void channels_normalize(struct channels *set);
bool channels_contain(const struct channels *set, const char *name);
/* Call @visit for each part of @set that is @name or, if that is a @prefix, starts with it. */
void channels_overlap(const struct channels *set, const char *name, bool prefix,
                      void (*visit)(const struct channel *part));

#endif
