/*
 * owed.h: counting what a member has yet to read, in the log and the backlog together.
 *
 * No running total is kept, since a process could die between a step and its entry in the total.
 * A count walks over the member's batches instead, so write/allowance.h asks for one only rarely.
 */
#ifndef NUDGE_CHANNEL_OWED_H
#define NUDGE_CHANNEL_OWED_H

#include "bus/bus.h"
#include "channel/streak.h"

struct owed {
	uint64_t bytes;  /* of the records that it may want */
	uint64_t pinned; /* the same, but with the whole of each backlog block that has any */
	uint64_t cursor; /* the count went from this, */
	uint64_t end;    /* up to this position */
};

/*
 * Counts for slot @index. A @streak, which may be NULL, is a short cut: it must be the caller's
 * own, and have that slot in its audience. For a PARKED member all but `cursor` is left 0.
 */
struct owed nu_owed_count(const struct nudge_bus *bus, uint32_t index, const struct streak *streak);

#endif
