/*
 * catch_up.h: reading one's own batches from the backlog, whose format is in ../backlog.h.
 *
 * A member's pieces may be spread over blocks in any way, though each block has its own in order.
 * So this is a merge. It looks at every block once, and then follows only those that come first,
 * for as many fetches as they last.
 */
#ifndef NUDGE_CHANNEL_READ_CATCH_UP_H
#define NUDGE_CHANNEL_READ_CATCH_UP_H

#include "channel/backlog.h"
#include "channel/read/inbox.h"

/*
 * The walks from `first` up to `count` are in the order of their current pieces. Between them they
 * have all of the member's pieces from `reached` up to `limit` that come before `left_out`.
 */
struct catch_up {
	struct pieces *walks;
	uint32_t first, count;
	uint64_t reached, limit;
	struct place left_out;
};

/* Allocates all that it will ever need. The pages that are not used cost nothing. */
int nu_catch_up_open(struct catch_up *merge);
void nu_catch_up_close(struct catch_up *merge);

/*
 * Copies the next batches between @from and @tail into the empty @inbox. Returns the position that
 * this reaches, which is @from if a block changed meanwhile and the copies are worthless.
 */
uint64_t nu_catch_up_read(struct catch_up *merge, const struct seat *seat, struct inbox *inbox,
                          uint64_t from, uint64_t tail);

/* Whether the backlog may have a batch for the member, at a position from @from up to @limit. */
bool nu_catch_up_may_have(const struct seat *seat, uint64_t from, uint64_t limit);

#endif
