/* bus.h: a bus of the right shape for the server. */
#ifndef SERVER_BUS_H
#define SERVER_BUS_H

#include "process/membership.h"

/* Give @server its bus and latch, for at most @workers at once. On failure, logs why. */
bool open_bus(struct server *server, unsigned workers);

#endif
