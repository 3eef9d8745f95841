/* reap.c: finishing what the dead left half done, and freeing their slots. */
#include "reap.h"

#include "channel/filter.h"
#include "channel/log.h"
#include "os/os.h"
#include "reason.h"

/* Only this slot's: where every worker watches one supervisor, a worker's exit must wake none. */
static void wake_watchers(struct nudge_bus *bus, struct slot *slot)
{
	const uint32_t fold = WATCHER_BITS / 64;
	uint32_t index;

	FETCH_ADD(bus->header->departures, 1, seq_cst); /* [sleep] */
	for (uint32_t word = 0, n = words_used(bus); word < n; word++) {
		uint64_t bits = LOAD(slot->watchers[word % fold], seq_cst) & /* [waiters] */
		                LOAD(bus->bitmaps[BITMAP_WATCHERS][word], seq_cst);

		FOR_EACH_BIT(index, word * 64, bits & slot_bits(bus, word)) {
			nudge_id id = occupant(bus, index);

			if (id)
				wake(bus, id);
		}
	}
	for (uint32_t word = 0; word < fold; word++)
		STORE(slot->watchers[word], 0, relaxed); /* [slot] */
}

void nu_slot_clean(struct nudge_bus *bus, uint32_t index, uint64_t word)
{
	nu_filter_wipe(bus, index);
	for (int bitmap = 0; bitmap < BITMAPS; bitmap++)
		if (bitmap_test(bus->bitmaps[bitmap], index)) /* [slot] */
			bitmap_clear(bus->bitmaps[bitmap], index);
	/* [waiters] Before FREE, so that if we die here the next reaper sends them again. */
	wake_watchers(bus, &bus->slots[index]);
	nu_post_to(bus, BITMAP_ACKED, NUDGE_ACKED);
	nu_post_to(bus, BITMAP_ROOM, NUDGE_ROOM);
	STORE(bus->slots[index].word, word_with_state(word, SLOT_FREE), seq_cst); /* [slot] */
}

/* The dead may have committed a batch or set a reason, and not got as far as the wake. */
static void wake_the_forgotten(struct nudge_bus *bus)
{
	nu_log_help(bus);
	for (uint32_t i = 0, n = slots_used(bus); i < n; i++) {
		struct slot *slot = &bus->slots[i];
		nudge_id id = occupant(bus, i);

		if (id && (cursor_state(LOAD(slot->cursor, seq_cst)) == ACTIVE || /* [sleep] */
		           LOAD(*pending_of(slot, id), seq_cst)))
			wake(bus, id);
	}
}

static bool bury(struct nudge_bus *bus, uint32_t index, uint64_t word, const struct ticket *reaper)
{
	wake_the_forgotten(bus);
	if (!nu_slot_claim(bus, index, &word, reaper))
		return false;
	nu_slot_clean(bus, index, word);
	return true;
}

static uint64_t word_at(const struct nudge_bus *bus, uint32_t index)
{
	return LOAD(bus->slots[index].word, seq_cst); /* [slot] */
}

bool nu_reap_member(struct nudge_bus *bus, nudge_id id, const struct ticket *reaper)
{
	if (id_index(id) >= bus->limits.members)
		return true;
	uint64_t word = word_at(bus, id_index(id));

	if (word_is(word, id) && nu_slot_dead(bus, word))
		bury(bus, id_index(id), word, reaper);
	return !slot_of(bus, id);
}

/* With a @pid, only that process is looked at, and for want of a lock it is taken to be dead. */
static bool is_dead(const struct nudge_bus *bus, uint32_t index, uint64_t word, pid_t pid)
{
	if (word_state(word) == SLOT_FREE)
		return false;
	if (pid && (uint32_t)word == (TICKET_IS_PID | (uint32_t)pid))
		return bus->pid_space == nu_os_pid_space();
	if (pid && word_state(word) == SLOT_LIVE &&
	    LOAD(bus->slots[index].target.pid, relaxed) != pid) /* [slot] */
		return false;
	return nu_slot_dead(bus, word);
}

/* Without a @reaper it takes a ticket of its own, but only once there is work for one. */
static int sweep(struct nudge_bus *bus, pid_t pid, const struct ticket *reaper)
{
	struct ticket own = {0};
	int reaped = 0;

	for (uint32_t i = 0, n = slots_used(bus); i < n; i++) {
		uint64_t word = word_at(bus, i);

		if (!is_dead(bus, i, word, pid))
			continue;
		if (!reaper) {
			int error = nu_ticket_take(bus, &own);

			if (error)
				return error;
			reaper = &own;
		}
		reaped += bury(bus, i, word, reaper);
	}
	nu_ticket_return(&own);
	return reaped;
}

int nu_reap_all(struct nudge_bus *bus, const struct ticket *reaper)
{
	return sweep(bus, 0, reaper);
}

int nudge_reap(struct nudge_bus *bus, int pid)
{
	return bus && pid >= 0 ? sweep(bus, pid, NULL) : -EINVAL;
}
