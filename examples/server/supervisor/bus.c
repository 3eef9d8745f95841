/* bus.c: a few workers with many channels each, or many workers with a few. */
#include "supervisor/bus.h"

#include <errno.h>

#include "base/log.h"
#include "process/sockets.h"

enum {
	GUESTS = 256, /* other programs, on a named bus that we create */
	FEW_CHANNELS = 256,
	OTHER_FILES = 32, /* that a process needs beside the bus's */
};

/* An eventfd is the cheapest latch, but every process holds one for each slot of the bus. */
static int choose_latch(const struct config *config, unsigned members)
{
	if (config->latch == NUDGE_LATCH_AUTO && !config->bus &&
	    nearly_out_of_files(members + OTHER_FILES))
		return NUDGE_LATCH_SIGNAL;
	return config->latch;
}

static uint32_t flags_for(int latch)
{
	if (latch == NUDGE_LATCH_FIFO)
		return NUDGE_BUS_PIPES;
	return latch == NUDGE_LATCH_AUTO || latch == NUDGE_LATCH_EVENTFD ? 0
	                                                                 : NUDGE_BUS_NO_EVENTFDS;
}

bool open_bus(struct server *server, unsigned workers)
{
	const struct config *config = server->config;
	struct nudge_bus_options options = {
		.size = sizeof options,
		.members = 1 + workers + (config->bus ? GUESTS : 0),
		.subscriptions = config->workers ? 0 : FEW_CHANNELS,
		.max_batch = config->bus ? MAX_NAMED_TRANSACTION : MAX_TRANSACTION,
	};
	int result;

	server->latch = choose_latch(config, options.members);
	if (config->bus) {
		options.flags = config->existing ? NUDGE_BUS_EXISTING : 0;
		if ((result = nudge_bus_open(config->bus, &options, &server->bus)) < 0)
			log_event(
				"cannot open the bus %s: %s%s", config->bus, nudge_strerror(result),
				result == -EACCES && !config->existing
					? "; to use a bus that another user shares, add --existing"
					: "");
	} else {
		options.flags = flags_for(server->latch);
		if ((result = nudge_bus_create(&options, &server->bus)) < 0)
			log_event("cannot create a bus for %u workers: %s", workers,
			          nudge_strerror(result));
	}
	return result == 0;
}
