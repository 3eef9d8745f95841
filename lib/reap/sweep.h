/* sweep.h: looking for the dead among many slots at once. */
#ifndef NUDGE_REAP_SWEEP_H
#define NUDGE_REAP_SWEEP_H

#include "bus/seat.h"

/*
 * Reaps the dead members in the bitset @slots, or in every slot if that is NULL. Returns how many,
 * or an error. The @seat need not have its slot yet.
 */
int nu_sweep_slots(const struct seat *seat, const uint64_t *slots);

#endif
