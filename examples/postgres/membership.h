/* membership.h: this process's place on the bus. A backend takes one when it first notifies. */
#ifndef PG_NUDGE_MEMBERSHIP_H
#define PG_NUDGE_MEMBERSHIP_H

#include <nudge.h>

/* Both are NULL while the process is no member. */
extern struct membership {
	struct nudge_bus *bus;
	struct nudge_member *me;
} membership;

/*
 * Leave, then join the bus that is at nudge.bus now, creating it if there is none. The process
 * leaves by itself when it exits. Returns 0 or a negative errno.
 */
int membership_renew(const char *name);
/* Report at @level that membership_renew() gave @error. */
void membership_report(int level, int error);

#endif
