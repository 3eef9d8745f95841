/*
 * bus.c: sizes the bus, either for a few workers with many channels each, or for many workers with
 * a few.
 */
#include "supervisor/bus.h"

#include "base/limits.h"
#include "common/log.h"
#include "common/named_bus.h"
#include "process/refuse.h"

enum {
	GUESTS = 256,       /* other programs, on a named bus that we create */
	FEW_CHANNELS = 256, /* to expect of a worker that has one client */
	OTHER_FILES = 32,   /* that a process needs beside the bus's */
};

/* An eventfd is the cheapest latch, but every process holds one for each slot of the bus. */
static int choose_latch(const struct config *config, unsigned members)
{
	if (config->latch == NUDGE_LATCH_AUTO && !config->bus &&
	    nearly_out_of_files(members + OTHER_FILES))
		return NUDGE_LATCH_SIGNAL;
	return config->latch;
}

/* An anonymous bus makes the fds of its latch when it is created, so ask only for those. */
static uint32_t flags_for(int latch)
{
	if (latch == NUDGE_LATCH_AUTO || latch == NUDGE_LATCH_EVENTFD)
		return 0;
	return latch == NUDGE_LATCH_FIFO ? NUDGE_BUS_PIPES : NUDGE_BUS_NO_EVENTFDS;
}

bool open_bus(struct server *server)
{
	const struct config *config = server->config;
	unsigned workers = server->roster->worker_count;
	struct nudge_bus_options options = {
		.size = sizeof options,
		.members = 1 + workers + (config->bus ? GUESTS : 0),
		.subscriptions = forks_per_connection(config) ? FEW_CHANNELS : 0,
		.max_batch = config->bus ? MAX_NAMED_TRANSACTION : MAX_TRANSACTION,
	};

	server->latch = choose_latch(config, options.members);
	if (config->bus) {
		server->bus = open_named_bus(config->bus, config->existing, options);
		return server->bus;
	}
	options.flags = flags_for(server->latch);

	int result = nudge_bus_create(&options, &server->bus);

	if (result < 0)
		log_line("cannot create a bus for %u workers: %s", workers, nudge_strerror(result));
	return result == 0;
}
