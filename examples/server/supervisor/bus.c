/*
 * bus.c: chooses the latch and the size of the bus. That has a slot for the supervisor and for each
 * worker, and is made either for a few workers with many channels each, or for many with a few.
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

static struct nudge_bus_options options_for(const struct server *server)
{
	const struct config *config = server->config;

	return (struct nudge_bus_options){
		.size = sizeof(struct nudge_bus_options),
		.members = 1 + server->roster->worker_count + (config->bus ? GUESTS : 0),
		.subscriptions = forks_per_connection(config) ? FEW_CHANNELS : 0,
		.max_batch = config->bus ? MAX_NAMED_TRANSACTION : MAX_TRANSACTION,
	};
}

bool open_bus(struct server *server)
{
	const struct config *config = server->config;
	unsigned workers = server->roster->worker_count;
	struct nudge_bus_options options = options_for(server);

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

/* Creating it here would race with whoever removed the bus in order to create it differently. */
struct nudge_bus *open_replacement(const struct server *server)
{
	static int last_result;
	const struct config *config = server->config;
	struct nudge_bus_options options = options_for(server), existing = options;
	struct nudge_bus *bus = NULL;

	existing.flags |= NUDGE_BUS_EXISTING;

	int result = nudge_bus_open(config->bus, &existing, &bus);

	/* That flag accepts a bus that another user has planted, which only --existing may do. */
	if (result == 0 && !config->existing) {
		nudge_bus_close(bus);
		result = nudge_bus_open(config->bus, &options, &bus);
	}
	if (result < 0 && result != last_result)
		log_line(
			"the bus %s was removed; staying on it until there is a new one to use: %s",
			config->bus, nudge_strerror(result));
	last_result = result;
	return result == 0 ? bus : NULL;
}
