/*
 * named_bus.h: opening a named bus, and seeing who is on it. These calls are inline so that the
 * common library itself needs no libnudge.
 */
#ifndef COMMON_NAMED_BUS_H
#define COMMON_NAMED_BUS_H

#include <errno.h>
#include <nudge.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/alloc.h"
#include "common/log.h"

/*
 * Open the bus at @path. Unless it must be @existing, a missing one is created with @options.
 * Returns NULL having logged why.
 */
static inline struct nudge_bus *open_named_bus(const char *path, bool existing,
                                               struct nudge_bus_options options)
{
	struct nudge_bus *bus;

	options.size = sizeof options;
	options.flags |= existing ? NUDGE_BUS_EXISTING : 0;

	int error = nudge_bus_open(path, &options, &bus);

	if (error == 0)
		return bus;
	log_line("cannot open the bus %s: %s%s", path, nudge_strerror(error),
	         error == -EACCES && !existing
	                 ? "; to use a bus that another user shares, add --existing"
	                 : "");
	return NULL;
}

struct member_row {
	nudge_id id;
	struct nudge_member_info info;
};

/* Describe every member in *@rows, which the caller frees, and return how many there are. */
static inline int list_members(const struct nudge_bus *bus, struct member_row **rows)
{
	struct nudge_bus_options limits = {.size = sizeof limits};

	nudge_bus_limits(bus, &limits);

	nudge_id *ids = allocate(limits.members * sizeof *ids);
	int listed = nudge_members(bus, ids, limits.members), count = 0;

	*rows = allocate(limits.members * sizeof **rows);
	for (int i = 0; i < listed; i++) {
		struct member_row *row = &(*rows)[count];

		*row = (struct member_row){.id = ids[i], .info.size = sizeof row->info};
		/* This fails for a member that has just left. */
		if (nudge_describe(bus, row->id, &row->info) == 0)
			count++;
	}
	free(ids);
	return count;
}

#endif
