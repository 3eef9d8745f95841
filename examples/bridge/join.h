/* join.h: joining a bus as its only bridge of a kind. */
#ifndef BRIDGE_JOIN_H
#define BRIDGE_JOIN_H

#include "bridge.h"

/* Join @bus and subscribe, or die. It dies too if a living member has the bridge's name. */
struct nudge_member *join_as_bridge(struct nudge_bus *bus, const struct bridge *bridge);

#endif
