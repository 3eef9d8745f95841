/*
 * reap.h: freeing the slots of the dead.
 *
 * What a reaper does before its claim is harmless however late or often it runs. After the claim
 * it is the slot's only owner, and if it dies there it is reaped in turn.
 */
#ifndef NUDGE_REAP_H
#define NUDGE_REAP_H

#include "slot.h"

/* Frees slot @index, which the caller has made BUSY with @word. */
void nu_slot_clean(struct nudge_bus *bus, uint32_t index, uint64_t word);

/* Reaps member @id if it is dead. Returns whether it is gone, by our doing or not. */
bool nu_reap_member(struct nudge_bus *bus, nudge_id id, const struct ticket *reaper);

/* Reaps all the dead, and returns how many. */
int nu_reap_all(struct nudge_bus *bus, const struct ticket *reaper);

#endif
