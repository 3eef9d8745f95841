/* catch_up.h: reading one's own backlog, whose format is in ../backlog.h. */
#ifndef NUDGE_CHANNEL_READ_CATCH_UP_H
#define NUDGE_CHANNEL_READ_CATCH_UP_H

#include "channel/read/inbox.h"

/*
 * Copies the next batches from @done up to @limit into the empty @inbox, and returns the position
 * that this reaches: @limit once there are no more.
 */
uint64_t nu_catch_up_read(const struct seat *seat, struct inbox *inbox, uint64_t done,
                          uint64_t limit);

/* Whether the backlog has a batch from @done up to @limit. */
bool nu_catch_up_has(const struct seat *seat, uint64_t done, uint64_t limit);

#endif
