/* SPDX-License-Identifier: MIT */
/* inside.h: the little that these tests must know of the library's insides. */
#ifndef INSIDE_H
#define INSIDE_H

#include <stdbool.h>

#include <nudge.h>

void *segment_of(const struct nudge_bus *of);

/* Counts those being claimed or cleaned too, which the statistics do not. */
unsigned slots_taken(const struct nudge_bus *of);

bool log_was_reclaimed(const struct nudge_bus *of);
bool log_has_let_go(const struct nudge_bus *of, uint64_t position);

/* The sender of a prepared record that has just been appended and is not yet marked so, or 0. */
nudge_id unmarked_sender(const struct nudge_bus *of);

/* The batches that an empty log takes before a publish has to reclaim. */
uint64_t log_room(const struct nudge_bus *of);

/* Nobody then looks for a batch that died prepared until time passes, or somebody joins. */
void use_up_patrol(struct nudge_member *me);

/* As if @me's last spin had paid off, so that after its next message it defers parking. */
void make_busy(struct nudge_member *me);
bool will_defer_parking(const struct nudge_member *me);

/* Will the next receive return 0 early, given a large message behind it and one ahead? */
bool turn_will_end(const struct nudge_member *me);

/* As if @me, which is parked, were stopped before the last step of parking; and that step. */
void undo_parking(struct nudge_member *me);
void finish_parking(struct nudge_member *me);

/* Have @me name the ledger's queue, and do no more. */
void know_queue(struct nudge_member *me);

/* Is every cell of that queue free? */
bool queue_is_unused(const struct nudge_bus *on);

#endif
