/*
 * prepared.h: how a slot shows a prepared batch, and what becomes of one whose member goes.
 *
 * The host may already have made the change that the batch reports, so its channels get a gap. The
 * member's reaper turns the record's messages into gaps where they lie, and commits it on the log
 * entry that was kept for it. So the gaps need no room, and cannot be refused.
 *
 * [prepared] The member writes the record, then its slot's `prepared`, then reads the header's
 * `patrol`. A patrol writes that word, then reads each `prepared`. All are seq_cst, so one of them
 * sees the other.
 */
#ifndef NUDGE_CHANNEL_PREPARED_H
#define NUDGE_CHANNEL_PREPARED_H

#include "bus/seat.h"
#include "channel/log.h"

/*
 * A slot's `prepared`, which is 0 if its member has no batch prepared:
 *
 *	63           32    31    30     24 23            0
 *	|  generation  | logged | unused  | record's line |
 *
 * `logged` says that the record is in the log, though its readers may have yet to be woken.
 */
FIELD(PREPARED_LINE, 0, ENTRY_LINE_BITS);
FIELD(PREPARED_LOGGED, 31, 1);
FIELD(PREPARED_GENERATION, FIELD_END(PREPARED_LOGGED), 32);
_Static_assert(FIELD_END(PREPARED_LINE) <= PREPARED_LOGGED_SHIFT, "the fields do not overlap");

/*
 * The header's `patrol`, by which a member that prepares asks for the patrols of reap/patrol.c:
 *
 *	63    28 27     2     1         0
 *	| tick  | serial | renewed | needed |
 *
 * `needed` says that somebody may have a batch prepared, and `renewed` that somebody has said so
 * since the last patrol began. `tick` is that patrol's, and `serial` counts the patrols, because
 * two can have the same tick.
 */
FIELD(PATROL_NEEDED, 0, 1);
FIELD(PATROL_RENEWED, FIELD_END(PATROL_NEEDED), 1);
FIELD(PATROL_SERIAL, FIELD_END(PATROL_RENEWED), 26);
FIELD(PATROL_TICK, FIELD_END(PATROL_SERIAL), 36);
_Static_assert(FIELD_END(PATROL_TICK) == 64, "the patrol's word is full");

/* Says that the member has prepared @record, and asks for patrols. */
void nu_prepared_set(const struct seat *seat, const struct record *record);

/* Follows the commit. Only whoever has the slot writes the word, so no CAS is needed. */
static inline void prepared_mark_logged(struct slot *slot)
{
	uint64_t prepared = LOAD(slot->prepared, relaxed);

	STORE(slot->prepared, FIELD_SET(prepared, PREPARED_LOGGED, 1), release); /* [prepared] */
}

/* Whoever has the slot calls this, before the record's memory is used again. */
static inline void prepared_clear(struct slot *slot)
{
	STORE(slot->prepared, 0, release); /* [prepared] */
}

/* Whether the member whose owner word is, or was, @owner has a batch prepared. */
static inline bool prepared_exists(struct slot *slot, uint64_t owner)
{
	uint64_t prepared = LOAD(slot->prepared, seq_cst); /* [prepared] */

	return prepared && FIELD_GET(prepared, PREPARED_GENERATION) == owner_generation(owner) &&
	       owner_state(owner) != SLOT_FREE;
}

/* Makes a gap of each channel in @record, which nobody reads yet. It can be done again. */
void nu_prepared_make_gaps(struct record *record, uint32_t size);

/*
 * Commits the gaps of the dead member @id, whose slot the caller has taken over, unless its record
 * is in the log already. The caller then announces them, and only then clears `prepared`.
 */
void nu_prepared_commit_gaps(struct nudge_bus *bus, nudge_id id);

#endif
