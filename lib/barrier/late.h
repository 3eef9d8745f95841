/*
 * late.h: finding the members that are late for a barrier, which is to say have not acknowledged
 * it.
 *
 * An event loop asks again after every acknowledgement, so a look at every member each time would
 * cost their number squared. Instead the asker remembers who was late. Nobody becomes late
 * afterwards, though a joiner looks so until it has excused itself. The roll says who may have
 * stopped being late, but misses one that halts inside its acknowledgement. So the count may be too
 * high, but whether anyone at all is late is always checked in the slots themselves.
 */
#ifndef NUDGE_BARRIER_LATE_H
#define NUDGE_BARRIER_LATE_H

#include "bus/seat.h"

/* Everyone that is late for `barrier` has a bit in `slots`. So may some that no longer are. */
struct late {
	const struct seat *seat;
	uint64_t barrier; /* the one that was last asked about */
	uint64_t *slots;
	uint32_t count;       /* of the bits in `slots` */
	uint32_t first_word;  /* the words of `slots` before this one are 0 */
	uint64_t roll_length; /* before the last look */
};

/* Allocates, for a @seat that need not have its slot yet. A child may close its copy. */
int nu_late_open(struct late *late, const struct seat *seat);
void nu_late_close(struct late *late);

/* Whether any other member, living or dead, is late for @barrier, which must have been started. */
bool nu_late_any(struct late *late, uint64_t barrier);

/*
 * Returns how many are late for such a @barrier, or an error. The first @capacity go in @ids, and
 * are alive: it reaps any dead ones that it meets.
 */
int nu_late_list(struct late *late, uint64_t barrier, nudge_id *ids, size_t capacity);

#endif
