/* reap.c: the steps of reaping one slot. */
#include "reap/reap.h"

#include "bus/roll.h"
#include "channel/announce.h"
#include "channel/cursor.h"
#include "channel/filter.h"
#include "channel/prepared.h"
#include "latch/wake.h"
#include "reap/departures.h"
#include "reason/waiters.h"

/* The member may have had a job, a call or the lookout's duty, so all look: see job/desk.h. */
static void tell_workers(struct nudge_bus *bus)
{
	FETCH_ADD(bus->header->job_deaths, 1, seq_cst); /* [sleep] */
	for (uint32_t word = 0, n = bus_words_used(bus); word < n; word++)
		nu_waiters_post_to(bus, word, LOAD(bus->bitmaps[BITMAP_WORKERS][word], seq_cst),
		                   NUDGE_JOB); /* [crew] */
}

void nu_reap_clean_slot(struct nudge_bus *bus, uint32_t index, uint64_t owner)
{
	struct slot *slot = &bus->slots[index];

	nu_filter_wipe(bus, index);
	roll_add(bus, index);
	/* Before its bit is cleared, so that if we die here the next reaper tells them again. */
	if (bitmap_test(bus->bitmaps[BITMAP_JOBS], index)) /* [slot] */
		tell_workers(bus);
	for (int bitmap = 0; bitmap < BITMAPS; bitmap++)
		if (bitmap_test(bus->bitmaps[bitmap], index)) /* [slot] */
			bitmap_clear(bus->bitmaps[bitmap], index);
	/* These come before FREE, so that if we die here the next reaper sends them again. */
	nu_departures_tell(bus, slot);
	nu_waiters_post(bus, NUDGE_ACKED);
	nu_waiters_post(bus, NUDGE_ROOM);
	slot_end_claim(slot, owner, SLOT_FREE);
}

static bool has_news(struct slot *slot, nudge_id id)
{
	return cursor_state(LOAD(slot->cursor, seq_cst)) == ACTIVE || /* [sleep] */
	       LOAD(*slot_pending(slot, id), seq_cst);
}

void nu_reap_wake_the_forgotten(struct nudge_bus *bus)
{
	nu_announce_unfinished(bus);
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);

		if (id && has_news(&bus->slots[i], id))
			wake_member(bus, id);
	}
}

/* A reaper that dies in here leaves the slot as it found it, but for its own ticket. */
static bool publish_gaps(struct nudge_bus *bus, uint32_t index, uint64_t *owner, uint32_t reaper)
{
	if (!nu_slot_take_over(bus, index, owner, reaper))
		return false;
	nu_prepared_commit_gaps(bus, owner_id(*owner, index));
	nu_reap_wake_the_forgotten(bus);
	prepared_clear(&bus->slots[index]);
	return true;
}

bool nu_reap_slot(struct nudge_bus *bus, uint32_t index, uint64_t owner, uint32_t reaper)
{
	nudge_id id = owner_id(owner, index);

	if (prepared_exists(&bus->slots[index], owner) && !publish_gaps(bus, index, &owner, reaper))
		return false;
	if (!nu_slot_claim(bus, index, &owner, reaper))
		return false;
	nu_wake_evicted(bus, id);
	nu_reap_clean_slot(bus, index, owner);
	return true;
}

int nu_reap_if_dead(const struct seat *seat, nudge_id id)
{
	struct nudge_bus *bus = seat->bus;

	if (id_index(id) >= bus->limits.members)
		return 1;
	uint64_t owner = slot_owner(bus, id_index(id));
	int dead_or_error =
		owner_is_of(owner, id) ? nu_ticket_is_dead(bus, owner_ticket(owner)) : 0;

	if (dead_or_error > 0) {
		nu_reap_wake_the_forgotten(bus);
		nu_reap_slot(bus, id_index(id), owner, seat->ticket.number);
	}
	if (!slot_find(bus, id))
		return 1;
	return dead_or_error < 0 ? dead_or_error : 0;
}
