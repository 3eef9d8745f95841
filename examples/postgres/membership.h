/*
 * membership.h: this process's place on the bus. The keeper takes one when it starts, and a backend
 * when it first notifies. The postmaster never does, since its children would inherit it.
 */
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
 * leaves by itself when it exits. No batch of the old bus may be left. Returns 0 or a negative
 * errno.
 */
int membership_renew(const char *name);
/* Report at @level that membership_renew() gave @error. */
void membership_report(int level, int error);

#endif
