/* bus.c: a few workers with many channels each, or many workers with a few. */
#include "bus.h"

#include "log.h"

/* A named bus that we create has room for other programs too. */
enum {
	GUESTS = 256,
	FEW_CHANNELS = 256
};

struct nudge_bus *open_bus(const struct config *config, unsigned workers)
{
	struct nudge_bus_options options = {
		.size = sizeof options,
		.members = 1 + workers + (config->bus ? GUESTS : 0),
		.subscriptions = config->workers ? 0 : FEW_CHANNELS,
		.max_batch = config->bus ? MAX_NAMED_TRANSACTION : MAX_TRANSACTION,
	};
	/* Every process holds every slot's fd, which would make thousands of workers slow to fork.
	 */
	bool wants_eventfds = config->latch == NUDGE_LATCH_EVENTFD ||
	                      (config->latch == NUDGE_LATCH_AUTO && config->workers);
	struct nudge_bus *bus;

	if (!config->bus && config->latch == NUDGE_LATCH_FIFO)
		options.flags = NUDGE_BUS_PIPES;
	else if (!config->bus && !wants_eventfds)
		options.flags = NUDGE_BUS_NO_EVENTFDS;

	int result = config->bus ? nudge_bus_open(config->bus, &options, &bus)
	                         : nudge_bus_create(&options, &bus);

	if (result == 0)
		return bus;
	if (config->bus)
		log_event("cannot open the bus %s: %s", config->bus, nudge_strerror(result));
	else
		log_event("cannot create a bus for %u workers: %s", workers,
		          nudge_strerror(result));
	return NULL;
}
