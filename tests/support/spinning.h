/*
 * spinning.h: choosing whether a polled member spins.
 *
 * While it does, its fd is readable for nothing. Whether it does depends on the timing of earlier
 * turns, which a test that expects a quiet fd cannot know. Both calls come after nudge_fd().
 */
#ifndef SUPPORT_SPINNING_H
#define SUPPORT_SPINNING_H

#include <nudge.h>

void put_off_spinning(struct nudge_member *me);

/* It need not first have had many messages. */
void spin_at_once(struct nudge_member *me);

#endif
