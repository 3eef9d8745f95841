/*
 * announce.h: the step after a commit, which unparks the batch's readers and then advances head.
 *
 * The publisher may die or stop just after its commit. So whoever finds the entry at head filled
 * announces it too, and nobody waits.
 */
#ifndef NUDGE_CHANNEL_ANNOUNCE_H
#define NUDGE_CHANNEL_ANNOUNCE_H

#include "bus/bus.h"

/*
 * Unparks those of @members (word @word of a bitset) that are idle, for the batch at @position.
 * It is safe after any delay: a cursor that is already past @position is left alone, and a needless
 * unparking only costs its member a look.
 */
void nu_announce_unpark(struct nudge_bus *bus, uint64_t position, uint32_t word, uint64_t members);

/* Announces the batch at head, if there is one, for its publisher. It wakes nobody. */
void nu_announce_unfinished(struct nudge_bus *bus);

#endif
