/* sweep.c: probing each process once, and reaping the dead 64 slots at a time. */
#include "reap/sweep.h"

#include "os/process.h"
#include "reap/reap.h"

#define VERDICTS 64

/* What a probe of one ticket found. */
struct verdict {
	uint32_t ticket;
	bool known, dead;
};

struct sweep {
	struct nudge_bus *bus;
	pid_t pid; /* the only process to look at, which the host knows is dead; or 0 */

	/* A host that is no member gets a ticket only when there is a slot to claim. */
	const struct ticket *ticket;
	struct ticket own;

	/* The latest probes, so that a process with many members gets only one. */
	struct verdict verdicts[VERDICTS];
};

/* nu_ticket_is_dead(), by way of `verdicts`. */
static int probe_once(struct sweep *sweep, uint32_t ticket)
{
	struct verdict *verdict = &sweep->verdicts[ticket % VERDICTS];

	if (verdict->known && verdict->ticket == ticket)
		return verdict->dead;
	int dead_or_error = nu_ticket_is_dead(sweep->bus, ticket);

	/* A pid may be given to a new process while we sweep. A lifeline's ticket is not. */
	if (dead_or_error >= 0 && !(ticket & TICKET_IS_PID))
		*verdict = (struct verdict){ticket, true, dead_or_error};
	return dead_or_error;
}

/* Returns 1 if slot @index, whose owner word is @owner, is to be reaped; else 0 or an error. */
static int judge_slot(struct sweep *sweep, uint32_t index, uint64_t owner)
{
	if (owner_state(owner) == SLOT_FREE)
		return 0;
	/* A member that is known by its pid alone has no lifeline, so we take the host's word. */
	if (sweep->pid && owner_ticket(owner) == ticket_of_pid(sweep->pid))
		return sweep->bus->pid_space == nu_process_pid_space();
	/* The pid in a BUSY slot need not be its claimant's, so such a slot is always probed. */
	if (sweep->pid && owner_state(owner) == SLOT_LIVE &&
	    LOAD(sweep->bus->slots[index].target.pid, relaxed) != sweep->pid) /* [slot] */
		return 0;
	return probe_once(sweep, owner_ticket(owner));
}

static int need_ticket(struct sweep *sweep)
{
	if (sweep->ticket)
		return 0;
	sweep->ticket = &sweep->own;
	return nu_ticket_get(sweep->bus, &sweep->own);
}

/* Sweeps @slots, a word of a bitset that starts at slot @first. Returns a count, or an error. */
static int sweep_word(struct sweep *sweep, uint32_t first, uint64_t slots)
{
	uint64_t owners[64], dead = 0;
	uint32_t i;
	int reaped = 0;

	FOR_EACH_BIT(i, 0, slots) {
		owners[i] = slot_owner(sweep->bus, first + i);
		int dead_or_error = judge_slot(sweep, first + i, owners[i]);

		if (dead_or_error < 0)
			return dead_or_error;
		dead |= dead_or_error ? bit_of(i) : 0;
	}
	int error = dead ? need_ticket(sweep) : 0;

	if (error || !dead)
		return error;
	/* Once for them all, since it visits every member. */
	nu_reap_wake_the_forgotten(sweep->bus);
	FOR_EACH_BIT(i, 0, dead)
		reaped += nu_reap_slot(sweep->bus, first + i, owners[i], sweep->ticket->number);
	return reaped;
}

static int sweep_among(struct sweep *sweep, const uint64_t *slots)
{
	int total = 0, result = 0;

	for (uint32_t first = 0, n = bus_slots_used(sweep->bus); first < n && result >= 0;
	     first += 64) {
		uint64_t used = n - first >= 64 ? UINT64_MAX : bit_of(n) - 1;

		result = sweep_word(sweep, first, slots ? slots[first / 64] & used : used);
		total += result;
	}
	nu_ticket_give_back(&sweep->own);
	return result < 0 ? result : total;
}

int nu_sweep_slots(const struct seat *seat, const uint64_t *slots)
{
	return sweep_among(&(struct sweep){.bus = seat->bus, .ticket = &seat->ticket}, slots);
}

int nudge_reap(struct nudge_bus *bus, int pid)
{
	if (!bus || pid < 0)
		return -EINVAL;
	return sweep_among(&(struct sweep){.bus = bus, .pid = pid}, NULL);
}
