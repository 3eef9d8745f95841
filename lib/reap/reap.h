/*
 * reap.h: finishing what dead members left half done, and freeing their slots.
 *
 * A reaper first wakes whoever the dead may have left asleep, which is harmless however often it
 * is done. It then gets the slot by CAS: by taking it over if there are gaps to publish, and by
 * claiming it. From then on it is the slot's only owner, and if it dies it is reaped in turn. A
 * `reaper` below is the number of a ticket that the caller holds.
 */
#ifndef NUDGE_REAP_REAP_H
#define NUDGE_REAP_REAP_H

#include "bus/seat.h"

/*
 * Frees slot @index, which the caller has made BUSY with the owner word @owner. A member that
 * leaves, or fails to join, calls this too.
 */
void nu_reap_clean_slot(struct nudge_bus *bus, uint32_t index, uint64_t owner);

/*
 * A dead member may have committed a batch or set a reason, and not got as far as the wake-up. This
 * wakes everyone that has news. It must come after a death is found, and before nu_reap_slot().
 */
void nu_reap_wake_the_forgotten(struct nudge_bus *bus);

/* Reaps slot @index, if its owner word is still the dead @owner. Returns whether it did. */
bool nu_reap_slot(struct nudge_bus *bus, uint32_t index, uint64_t owner, uint32_t reaper);

/*
 * Reaps member @id, which may be any number, if it is dead. Returns 1 if it is gone, by our doing
 * or not; 0 if it may be alive; or the error that kept us from knowing.
 */
int nu_reap_if_dead(const struct seat *seat, nudge_id id);

#endif
