/* SPDX-License-Identifier: MIT */
/*
 * gap_checker.h: the part of the checker that judges what became of prepared batches.
 *
 * If a member goes with a batch prepared, the history must hold its messages or one gap for each
 * of its channels: never both, and never neither. No other gap may name a channel.
 *
 * The library allows itself one exception. If a process is killed between appending the record and
 * marking it so, and the log lets go of that entry before a reaper looks, a needless gap follows.
 */
#ifndef GAP_CHECKER_H
#define GAP_CHECKER_H

#include "actor.h"

#define ANY_SENDER UINT64_MAX

/* Allow one needless gap: a kill fell in that window for @sender, or may have for ANY_SENDER. */
void excuse_needless_gap(nudge_id sender);
unsigned needless_gaps(void);

/* The history has gained the first message of a batch; or a gap on a channel. */
void check_sender(const struct event *message);
void check_gap(const struct event *gap);

/* Has every batch that was surely prepared when its member went come to one or the other? */
bool no_gap_is_due(void);

#endif
