/*
 * patrol.h: looking for members that died with a batch prepared, in a host that has no supervisor.
 *
 * Members do it in passing as they publish and receive, once in each tick for the whole bus. While
 * nobody prepares, it costs them one load. channel/prepared.h draws the header's word for it.
 *
 * It is called on a member's own thread, and never in a signal handler.
 */
#ifndef NUDGE_REAP_PATROL_H
#define NUDGE_REAP_PATROL_H

#include "channel/prepared.h"

static inline bool patrol_is_needed(const struct nudge_bus *bus)
{
	/* Relaxed: a later call will see what this one misses. */
	return FIELD_GET(LOAD(bus->header->patrol, relaxed), PATROL_NEEDED);
}

/* Patrols unless somebody has in this tick. */
void nu_patrol_once_a_tick(const struct seat *seat);

static inline void patrol_in_passing(const struct seat *seat)
{
	if (unlikely(patrol_is_needed(seat->bus)))
		nu_patrol_once_a_tick(seat);
}

/* For a join: patrols even if somebody has in this tick. The @seat need not have its slot yet. */
void nu_patrol_now(const struct seat *seat);

#endif
