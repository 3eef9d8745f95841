/* SPDX-License-Identifier: MIT */
/*
 * channels.h: the set of names and prefixes that a bridge carries.
 */
#ifndef CHANNELS_H
#define CHANNELS_H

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

/* Whether @name ends as a prefix must. */
bool is_prefix(const char *name);
/* Sorts @set and takes out what another item covers. The calls below depend on it. */
void channels_normalize(struct channels *set);
bool channels_contain(const struct channels *set, const char *name);
/* Calls @visit for each part of @set that is @name, or with @prefix, that starts with it. */
void channels_overlap(const struct channels *set, const char *name, bool prefix,
                      void (*visit)(const struct channel *part));

#endif
