/* ticket.c: getting a ticket, probing others', and checking a pid before it is signalled. */
#include "bus/ticket.h"

#include <errno.h>
#include <unistd.h>

#include "bus/slot.h"
#include "os/clock.h"
#include "os/fork.h"
#include "os/process.h"

/* A ticket that is a pid is a pid in the creator's namespace. */
static bool in_creators_namespace(const struct nudge_bus *bus)
{
	return bus->pid_space && bus->pid_space == nu_process_pid_space();
}

/*
 * The handle's own_ticket, which spares a probe of ourselves. It is our incarnation with the ticket
 * in place of the pid, so a child that inherits the handle does not match it.
 */
static uint64_t as_own_ticket(uint32_t number)
{
	return FIELD_SET(nu_fork_incarnation(), INCARNATION_PID, number);
}

int nu_ticket_get(struct nudge_bus *bus, struct ticket *ticket)
{
	*ticket = (struct ticket){ticket_of_pid(getpid()), NULL};
	if (!bus_has_lifelines(bus))
		return in_creators_namespace(bus) ? 0 : -EXDEV;
	int number = nu_lifeline_get(&bus->file, &bus->header->tickets, &ticket->lifeline);

	if (number < 0)
		return number;
	ticket->number = (uint32_t)number;
	STORE(bus->own_ticket, as_own_ticket(ticket->number), relaxed);
	return 0;
}

void nu_ticket_give_back(struct ticket *ticket)
{
	if (ticket->lifeline)
		nu_lifeline_drop(ticket->lifeline);
}

static bool pid_is_gone(const struct nudge_bus *bus, pid_t pid)
{
	/* getsid() asks whether the pid exists, and unlike kill() could not signal it. */
	return in_creators_namespace(bus) && (pid == 0 || (getsid(pid) < 0 && errno == ESRCH));
}

int nu_ticket_is_dead(const struct nudge_bus *bus, uint32_t number)
{
	if (number & TICKET_IS_PID)
		return pid_is_gone(bus, (pid_t)(number & ~TICKET_IS_PID));
	if (!bus_has_lifelines(bus) || LOAD(bus->own_ticket, relaxed) == as_own_ticket(number))
		return 0;
	int held_or_error = nu_lifeline_probe(&bus->file, number, ANY_PID);

	return held_or_error < 0 ? held_or_error : !held_or_error;
}

/*
 * A moment lasts 2^17 ns, about a tenth of a millisecond. We may be kept off the processor for
 * longer than that between any probe and its signal, so a probe from this moment is as good as a
 * new one, and saves a system call.
 */
#define MOMENT_SHIFT 17

/*
 * The value for the handle's last_probe, which stands for the latest probe that found its lifeline
 * held. It covers the ticket as well as the pid, since a process that has called exec keeps its
 * pid. Ticket, pid and moment do not fit in one word, so the moment is spread over all of it by a
 * large odd factor.
 */
static uint64_t as_last_probe(uint32_t number, pid_t pid)
{
	uint64_t moment = (uint64_t)clock_now() >> MOMENT_SHIFT;

	return ((uint64_t)number << 32 | (uint32_t)pid) ^ moment * UINT64_C(0x9e3779b97f4a7c15);
}

/*
 * Returns 0 if the ticket @number is held by @pid, else -ESRCH or the error of the probe. A handle
 * with no lock file cannot probe, and takes the slot's word for it.
 */
static int check_holder(struct nudge_bus *bus, uint32_t number, pid_t pid)
{
	uint64_t probe = as_last_probe(number, pid);

	if (number & TICKET_IS_PID)
		return number == ticket_of_pid(pid) ? 0 : -ESRCH;
	if (!bus_has_lifelines(bus) || LOAD(bus->last_probe, relaxed) == probe)
		return 0;
	int held_or_error = nu_lifeline_probe(&bus->file, number, pid);

	if (held_or_error <= 0)
		return held_or_error ? held_or_error : -ESRCH;
	STORE(bus->last_probe, probe, relaxed);
	return 0;
}

pid_t nu_ticket_checked_pid(struct nudge_bus *bus, nudge_id id)
{
	struct slot *slot = slot_of(bus, id);
	/* [slot] Acquire, so that the owner word is read after these and shows whose they were. */
	pid_t pid = LOAD(slot->target.pid, acquire);
	uint64_t space = LOAD(slot->target.pid_space, acquire);
	uint64_t owner = slot_owner(bus, id_index(id));

	if (!owner_is_present(owner, id) || pid <= 0)
		return -ESRCH;
	int error = check_holder(bus, owner_ticket(owner), pid);

	if (error)
		return error;
	return space && space == nu_process_pid_space() ? pid : -EXDEV;
}
