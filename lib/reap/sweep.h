/* sweep.h: looking for the dead among many slots at once. */
#ifndef NUDGE_REAP_SWEEP_H
#define NUDGE_REAP_SWEEP_H

#include "bus/seat.h"

/* Reaps the dead in the bitset @slots, or with NULL in all. Returns how many, or an error. */
int nu_sweep_slots(const struct seat *seat, const uint64_t *slots);

#endif
