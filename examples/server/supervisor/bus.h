/* bus.h: opening or creating the bus, and finding one that has replaced it. */
#ifndef SERVER_BUS_H
#define SERVER_BUS_H

#include "process/server.h"

/* Give @server a latch, and a bus for as many workers as its roster holds. Logs a failure. */
bool open_bus(struct server *server);

/*
 * If the path of @server's named bus now leads to another that it may use, open that. Otherwise
 * returns NULL, having logged any news.
 */
struct nudge_bus *open_replacement(const struct server *server);

#endif
