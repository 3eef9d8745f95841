/*
 * reminders.h: choosing when a member's reminder comes due.
 *
 * A reminder would make up for a NUDGE_ROOM or NUDGE_ACKED that was lost, and on a slow machine
 * would raise one that a test does not expect. So the tests put it off, except those of the
 * reminder itself. It is still noted and ended, with its timer.
 */
#ifndef SUPPORT_REMINDERS_H
#define SUPPORT_REMINDERS_H

#include <stdbool.h>

#include <nudge.h>

void put_off_reminders(struct nudge_member *me);

/* Give the reminders that are noted from now on this @interval, to keep a test of them quick. */
void remind_after(struct nudge_member *me, int64_t interval);

/* Whether @me has a reminder of @reason; and ending any that it has, as its coming due would. */
bool is_reminded_of(const struct nudge_member *me, uint64_t reason);
void end_reminder(struct nudge_member *me);

/* Make @reason pending as a reminder does, with no wake-up. */
void raise_without_waking(struct nudge_member *me, uint64_t reason);

#endif
