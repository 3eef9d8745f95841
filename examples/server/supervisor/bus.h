/* bus.h: opening or creating the bus. */
#ifndef SERVER_BUS_H
#define SERVER_BUS_H

#include "process/server.h"

/* Give @server a latch, and a bus for as many workers as its roster holds. Logs a failure. */
bool open_bus(struct server *server);

#endif
