/* catch_up.h: reading one's own batches from the backlog, whose format is in ../backlog.h. */
#ifndef NUDGE_CHANNEL_READ_CATCH_UP_H
#define NUDGE_CHANNEL_READ_CATCH_UP_H

#include "channel/read/inbox.h"

/*
 * Copies the next batches @from a position up to @limit, which tail has reached, into the empty
 * @inbox. Returns the position that this reaches: @limit once there are no more, or @from if a
 * block changed meanwhile and the copies are worthless.
 */
uint64_t nu_catch_up_read(const struct seat *seat, struct inbox *inbox, uint64_t from,
                          uint64_t limit);

/* Whether the backlog may have a batch for the member @from one position up to @limit. */
bool nu_catch_up_may_have(const struct seat *seat, uint64_t from, uint64_t limit);

#endif
