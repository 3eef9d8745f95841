/* slot.c: claiming slots, and telling whether their owners live. */
#include "slot.h"

#include <errno.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/os.h"

static bool in_creators_namespace(const struct nudge_bus *bus)
{
	return bus->pid_space && bus->pid_space == nu_os_pid_space();
}

int nu_ticket_take(const struct nudge_bus *bus, struct ticket *ticket)
{
	/* Relaxed: it only has to be unique. */
	uint32_t number = FETCH_ADD(bus->header->tickets, 1, relaxed) % TICKET_IS_PID;
	int error = -ENOENT;

	*ticket = (struct ticket){number, NULL};
	if (bus->file.fd >= 0)
		error = nu_lifeline_hold(&bus->file, number, &ticket->lifeline);
	/* After chroot or setuid the file may be out of reach. */
	if (error != -ENOENT && error != -EACCES)
		return error;
	ticket->number = TICKET_IS_PID | (uint32_t)getpid();
	return in_creators_namespace(bus) ? 0 : -EXDEV;
}

void nu_ticket_return(struct ticket *ticket)
{
	if (ticket->lifeline)
		nu_lifeline_drop(ticket->lifeline);
}

bool nu_slot_claim(struct nudge_bus *bus, uint32_t index, uint64_t *word,
                   const struct ticket *ticket)
{
	const uint64_t last_generation = UINT64_MAX >> 34;
	uint64_t generation = (*word >> 34) % last_generation + 1; /* never 0, so no id is */
	uint64_t claimed = word_with_state(generation << 34 | ticket->number, SLOT_BUSY);

	raise_to(&bus->header->slots_used, index + 1); /* [slot] */
	if (!CAS(bus->slots[index].word, *word, claimed, seq_cst))
		return false;
	*word = claimed;
	return true;
}

bool nu_slot_dead(const struct nudge_bus *bus, uint64_t word)
{
	uint32_t ticket = (uint32_t)word;

	if (!(ticket & TICKET_IS_PID))
		return bus->file.fd >= 0 && !nu_lifeline_held(&bus->file, ticket, ANY_PID);
	pid_t pid = (pid_t)(ticket & ~TICKET_IS_PID);

	/* getsid() asks whether the pid exists, and cannot signal it. */
	return in_creators_namespace(bus) && (pid == 0 || (getsid(pid) < 0 && errno == ESRCH));
}

/*
 * A probe vouches for a pid only until we act on it, however long we are kept off the processor.
 * So one from the last tenth of a millisecond is as good as a new one, and saves a system call.
 */
static bool still_alive(struct nudge_bus *bus, uint32_t ticket, pid_t pid)
{
	const int pid_bits = 22, tick_bits = 17;
	uint64_t probe = (uint64_t)clock_now() >> tick_bits << pid_bits | (uint32_t)pid;

	/* Relaxed: it stands alone. */
	if (bus->file.fd < 0 || (pid >> pid_bits == 0 && LOAD(bus->last_probe, relaxed) == probe))
		return true;
	if (!nu_lifeline_held(&bus->file, ticket, pid))
		return false;
	STORE(bus->last_probe, probe, relaxed);
	return true;
}

pid_t nu_slot_pid(struct nudge_bus *bus, nudge_id id)
{
	struct slot *slot = &bus->slots[id_index(id)];
	/* [slot] Acquire, so that the word is read afterwards and vouches for both. */
	pid_t pid = LOAD(slot->target.pid, acquire);
	uint64_t space = LOAD(slot->target.pid_space, acquire);
	uint64_t word = LOAD(slot->word, seq_cst);
	uint32_t ticket = (uint32_t)word;

	if (!word_is(word, id) || pid <= 0)
		return -ESRCH;
	if (ticket & TICKET_IS_PID ? ticket != (TICKET_IS_PID | (uint32_t)pid)
	                           : !still_alive(bus, ticket, pid))
		return -ESRCH;
	return space && space == nu_os_pid_space() ? pid : -EXDEV;
}
