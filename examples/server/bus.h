/* bus.h: a bus of the right shape for the server. */
#ifndef SERVER_BUS_H
#define SERVER_BUS_H

#include <nudge.h>

#include "config.h"

/* Create or open the bus, for at most @workers at once. Returns NULL, having logged why. */
struct nudge_bus *open_bus(const struct config *config, unsigned workers);

#endif
