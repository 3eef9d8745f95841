/*
 * seat.h: a member's own hold on its slot: which slot it is, and whether it is still this
 * process's to touch. The other parts of a member reach the segment through it.
 *
 * The order of calls is open, claim, describe; and at the end vacate, close.
 */
#ifndef NUDGE_BUS_SEAT_H
#define NUDGE_BUS_SEAT_H

#include <errno.h>

#include "bus/slot.h"
#include "bus/ticket.h"
#include "os/fork.h"

/* Constant from the claim until the member is freed, even if the slot is lost meanwhile. */
struct seat {
	struct nudge_bus *bus;
	struct slot *slot;
	shared64 *pending; /* which of the slot's masks is ours */
	nudge_id id;
	uint32_t index; /* of the slot */
	uint32_t flags; /* as in struct nudge_member_options */

	uint64_t incarnation;             /* of the process that joined */
	const shared64 *this_incarnation; /* nu_fork_incarnation_word() */
	struct ticket ticket;
};

/* Gets a ticket for a seat that has no slot yet. nu_seat_close() gives it back, in a child too. */
int nu_seat_open(struct seat *seat, struct nudge_bus *bus, uint32_t flags);
void nu_seat_close(struct seat *seat);

/* Claims a free slot, whose owner word is then @owner. Returns false if there is none. */
bool nu_seat_claim(struct seat *seat, uint64_t *owner);

/* Writes in the claimed slot who we are, and how to signal us. */
void nu_seat_describe(const struct seat *seat, const char *name, int signo);

/* Makes our slot BUSY for us to clean, with the word @owner. Returns false if a reaper has it. */
bool nu_seat_vacate(const struct seat *seat, uint64_t *owner);

/*
 * Whether the member may touch its slot: 0, -ECHILD in a child of the process that joined, or
 * -EIDRM if it was taken for dead. Ask before touching the slot, which may be another's by now.
 * The seat must have been claimed. Any thread may ask, and so may a signal handler.
 *
 * [sleep] The owner word is seq_cst, so a member that has armed its sleep word either sees a
 * reaper's claim here or is woken by that reaper.
 */
static inline int seat_check(const struct seat *seat)
{
	if (unlikely(LOAD(*seat->this_incarnation, relaxed) != seat->incarnation))
		return -ECHILD;
	return likely(owner_is_present(LOAD(seat->slot->owner, seq_cst), seat->id)) ? 0 : -EIDRM;
}

/*
 * Whether this is a child's copy of the seat. Where the kernel does not wipe the incarnation,
 * seat_check() misses the child of a bare clone(), which runs no fork hook. This sees it.
 */
static inline bool seat_is_inherited(const struct seat *seat)
{
	return seat->incarnation != nu_fork_incarnation();
}

#endif
