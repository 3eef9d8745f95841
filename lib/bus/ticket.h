/*
 * ticket.h: the number in an owner word by which others can tell whether its process lives.
 *
 *	   31     30                            0
 *	| is pid | a lifeline's ticket, or a pid |
 *
 * A handle that has no lock file can hold no lifeline, and gives its pid instead. A pid may have
 * been reused, so such a member can look alive when it is dead, but never dead when it is alive.
 */
#ifndef NUDGE_BUS_TICKET_H
#define NUDGE_BUS_TICKET_H

#include "bus/bus.h"
#include "os/lifeline.h"

#define TICKET_IS_PID (UINT32_C(1) << TICKET_BITS)

/* A ticket of this process's. Its lifeline is held until it is given back. */
struct ticket {
	uint32_t number;
	struct lifeline *lifeline;
};

static inline uint32_t ticket_of_pid(pid_t pid)
{
	return TICKET_IS_PID | (uint32_t)pid;
}

/* Gives -EXDEV if the ticket would have to be a pid, and we are not in the creator's namespace. */
int nu_ticket_get(struct nudge_bus *bus, struct ticket *ticket);

/* An all-zero @ticket is ignored. A child may give back one that it has inherited. */
void nu_ticket_give_back(struct ticket *ticket);

/*
 * Returns 1 if the process that has the ticket @number is certainly dead, 0 if it may live, or the
 * error of the probe. Not async-signal-safe.
 */
int nu_ticket_is_dead(const struct nudge_bus *bus, uint32_t number);

/*
 * Returns the pid of member @id, having checked as far as can be that it still names that member in
 * this process's namespace. Otherwise gives -ESRCH, -EXDEV or the error of the probe. No other pid
 * may be signalled. @id must have come from this bus's slots. Async-signal-safe, but may change
 * errno.
 */
pid_t nu_ticket_checked_pid(struct nudge_bus *bus, nudge_id id);

#endif
