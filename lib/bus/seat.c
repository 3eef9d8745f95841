/* seat.c: getting a slot, and giving it up. */
#include "bus/seat.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "os/process.h"
#include "os/signals.h"

int nu_seat_open(struct seat *seat, struct nudge_bus *bus, uint32_t flags)
{
	*seat = (struct seat){
		.bus = bus,
		.flags = flags,
		.incarnation = nu_fork_incarnation(),
		.this_incarnation = nu_fork_incarnation_word(),
	};
	return nu_ticket_get(bus, &seat->ticket);
}

void nu_seat_close(struct seat *seat)
{
	nu_ticket_give_back(&seat->ticket);
}

/* It takes the lowest, which keeps every scan of the slots short. */
bool nu_seat_claim(struct seat *seat, uint64_t *owner)
{
	struct nudge_bus *bus = seat->bus;

	assert(!seat->slot);
	for (uint32_t i = 0; i < bus->limits.members; i++) {
		*owner = slot_owner(bus, i);
		if (owner_state(*owner) == SLOT_FREE &&
		    nu_slot_claim(bus, i, owner, seat->ticket.number)) {
			seat->index = i;
			seat->id = owner_id(*owner, i);
			seat->slot = &bus->slots[i];
			seat->pending = slot_pending(seat->slot, seat->id);
			return true;
		}
	}
	return false;
}

/*
 * [slot] Somebody may still be reading the slot as its last owner's. Each write is a release, so
 * whoever reads a new value and then the owner word finds that owner gone.
 */
void nu_seat_describe(const struct seat *seat, const char *name, int signo)
{
	struct slot *slot = seat->slot;

	FENCE(release); /* [slot] This is the release for the name, which is not an atomic. */
	strncpy(slot->name, name, sizeof slot->name - 1);
	STORE(slot->flags, seat->flags, release);
	STORE(slot->target.pid_space, nu_process_pid_space(), release);
	STORE(slot->target.pid, getpid(), release);
	STORE(slot->target.thread, nu_signals_thread(), release);
	STORE(slot->target.signo, signo, release);
	STORE(slot->waits_for, 0, release);
	STORE(*seat->pending, 0, release);
}

bool nu_seat_vacate(const struct seat *seat, uint64_t *owner)
{
	uint64_t live = slot_owner(seat->bus, seat->index);

	*owner = owner_with_state(live, SLOT_BUSY);
	return owner_is_present(live, seat->id) &&
	       CAS(seat->slot->owner, live, *owner, seq_cst); /* [slot] */
}
