/* relay.h: the main thread, which is the bridge's member of the bus. */
#ifndef BRIDGE_RELAY_H
#define BRIDGE_RELAY_H

#include "bridge.h"

/* Open the bus, join it and subscribe, or die. */
void relay_open(struct bridge *bridge);
/* Run until relay_stop() or a fault, leave the bus, and return the exit status. */
int relay_run(void);

/* Any thread or signal handler may call these two. */
void relay_wake(void);
void relay_stop(void);

#endif
