/* named_bus.h: the options --bus and --existing, of nudge-server and nudge-bridge. */
#ifndef COMMON_NAMED_BUS_H
#define COMMON_NAMED_BUS_H

#include <errno.h>
#include <nudge.h>
#include <stdbool.h>

#include "common/log.h"

/*
 * Open the bus at @path. Unless it must be @existing, a missing one is created with @options.
 * Returns NULL having logged why. This is inline so that the common library needs no libnudge.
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

#endif
