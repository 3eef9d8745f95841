/* link.h: the thread that talks to the server, by running an engine again and again. */
#ifndef BRIDGE_LINK_H
#define BRIDGE_LINK_H

#include "bridge.h"
#include "common/macros.h"

void link_start(struct bridge *bridge);
/* Give the engine a moment to send what is left. Returns false if it is still busy. */
bool link_stop(void);
/* End a link_wait(), from any thread. */
void link_wake(void);

/* The rest are for the engines. */

/* Wait until @deadline, link_wake(), or one of @events on @fd, which may be -1. Returns those. */
int link_wait(int fd, short events, int64_t deadline);
bool link_stopping(void);
/* Say that messages now flow, to and from @server. */
void link_live(const char *server);
/* Record why this run of the engine ends, and return false. */
bool link_fail(const char *format, ...) PRINTF_LIKE(1);

#endif
