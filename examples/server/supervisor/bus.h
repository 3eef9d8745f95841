/*
 * bus.h: opening or creating the bus, and finding one that has replaced it. Only the supervisor
 * does either, and it closes what it gets. Workers inherit the handle.
 */
#ifndef SERVER_BUS_H
#define SERVER_BUS_H

#include "process/server.h"

/* Give @server a latch, and a bus for as many workers as its roster holds. Logs a failure. */
bool open_bus(struct server *server);

/*
 * Call this once nudge_bus_stale() says that @server's named bus was removed. Returns the bus that
 * is now at its path, or NULL if there is none that it may use. Logs why not, when that changes.
 */
struct nudge_bus *open_replacement(const struct server *server);

#endif
