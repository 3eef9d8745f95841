/* crew.c: choosing whom to call, and whom to post as the lookout. Each atomic is part of [crew]. */
#include "job/crew.h"

#include "reason/pending.h"
#include "reason/waiters.h"
#include "wait/deadlock.h"

FIELD(LOOKOUT_SLOT, 0, 16);
FIELD(LOOKOUT_ON_DUTY, FIELD_END(LOOKOUT_SLOT), 1);
FIELD(LOOKOUT_TICK, FIELD_END(LOOKOUT_ON_DUTY), 47);
_Static_assert(MAX_MEMBERS <= FIELD_MAX(LOOKOUT_SLOT), "any slot can be the lookout");

/* A lookout sleeps for a tick between rounds, and may fall asleep at the very end of one. */
#define MAX_TICKS_LATE 2

enum task {
	TO_WORK,
	TO_WATCH
};

/* A bit in a queue's bitmap counts only while its slot is a worker's, since no reaper clears it. */
static uint64_t bits_of(const struct queue *queue, enum crew_bitmap which, uint32_t word)
{
	/* First, since a new worker clears the old bits before it sets this one. */
	uint64_t workers = LOAD(queue->bus->bitmaps[BITMAP_WORKERS][word], seq_cst);

	return workers & LOAD(queue->crew[which][word], seq_cst) & bus_slot_bits(queue->bus, word);
}

static uint64_t without(uint64_t bits, uint32_t word, uint32_t index)
{
	return index / 64 == word ? bits & ~bit_of(index) : bits;
}

uint32_t nu_crew_count(const struct queue *queue, enum crew_bitmap which)
{
	uint32_t count = 0;

	for (uint32_t word = 0, n = bus_words_used(queue->bus); word < n; word++)
		count += count_bits(bits_of(queue, which, word));
	return count;
}

bool nu_crew_has_holder(const struct queue *queue, uint32_t except)
{
	for (uint32_t word = 0, n = bus_words_used(queue->bus); word < n; word++)
		if (without(bits_of(queue, CREW_HOLDERS, word), word, except))
			return true;
	return false;
}

nudge_id nu_crew_choose_to_await(const struct queue *queue, enum crew_bitmap among,
                                 struct roster *roster)
{
	enum lead best_lead = IS_CALLER;
	nudge_id best = 0;
	uint32_t index;

	for (uint32_t word = 0, n = bus_words_used(queue->bus); word < n; word++)
		FOR_EACH_BIT(index, word * 64, bits_of(queue, among, word)) {
			nudge_id id = slot_member(queue->bus, index);
			enum lead lead = nu_deadlock_lead_of(roster->seat, id);

			if ((best && lead >= best_lead) || nu_roster_is_gone(roster, id))
				continue;
			if (lead == LEADS_OUT)
				return id;
			best = id;
			best_lead = lead;
		}
	return best;
}

/* == Choosing == */

/* A worker that holds a job cannot be the lookout, since nobody would see it die. */
static uint64_t fit_bits(const struct queue *queue, enum task task, uint32_t word)
{
	uint64_t bits = bits_of(queue, CREW_IDLE, word);

	if (bits)
		bits &= ~LOAD(queue->crew[CREW_SLOW][word], seq_cst);
	if (bits && task == TO_WATCH)
		bits &= ~LOAD(queue->crew[CREW_HOLDERS][word], seq_cst);
	return bits;
}

/* The worker in slot @index, which may be any number, if it is fit for @task; else 0. */
static nudge_id worker_if_fit(const struct queue *queue, enum task task, uint64_t index)
{
	if (index >= queue->bus->limits.members)
		return 0;
	nudge_id id = slot_member(queue->bus, index); /* first, so that the bits are not older */

	return fit_bits(queue, task, index / 64) & bit_of(index) ? id : 0;
}

/* Calls go to the lowest slot and the lookout is the highest, so that it is seldom called away. */
static nudge_id choose(const struct queue *queue, enum task task, uint32_t except)
{
	for (uint32_t i = 0, n = bus_words_used(queue->bus); i < n; i++) {
		uint32_t word = task == TO_WORK ? i : n - 1 - i;

		for (uint64_t bits = without(fit_bits(queue, task, word), word, except); bits;) {
			uint32_t bit = task == TO_WORK ? __builtin_ctzll(bits)
			                               : 63 - __builtin_clzll(bits);
			nudge_id id = worker_if_fit(queue, task, word * 64 + bit);

			if (id)
				return id;
			bits &= ~bit_of(bit);
		}
	}
	return 0;
}

/* CREW_SLOW is only a guess, so with nobody else to ask we call every idle worker in it. */
static void call_slow_workers(const struct queue *queue)
{
	for (uint32_t word = 0, n = bus_words_used(queue->bus); word < n; word++) {
		uint64_t slow = bits_of(queue, CREW_SLOW, word);

		if (unlikely(slow))
			nu_waiters_post_to(queue->bus, word, slow & bits_of(queue, CREW_IDLE, word),
			                   NUDGE_JOB);
	}
}

void nu_crew_mark_slow(const struct queue *queue)
{
	struct nudge_bus *bus = queue->bus;
	uint32_t index;

	for (uint32_t word = 0, n = bus_words_used(bus); word < n; word++)
		FOR_EACH_BIT(index, word * 64, fit_bits(queue, TO_WORK, word)) {
			nudge_id id = slot_member(bus, index);

			if (id && LOAD(*slot_pending(slot_of(bus, id), id), relaxed) & NUDGE_JOB)
				bitmap_set(queue->crew[CREW_SLOW], index);
		}
}

void nu_crew_prefer(const struct queue *queue, uint32_t index)
{
	if (LOAD(queue->shared->preferred, relaxed) != index) /* relaxed: it is only a hint */
		STORE(queue->shared->preferred, index, relaxed);
}

/* == The lookout == */

static uint64_t lookout_word(uint32_t index, bool on_duty, uint64_t tick)
{
	return FIELD_PUT(index + 1, LOOKOUT_SLOT) | FIELD_PUT(on_duty, LOOKOUT_ON_DUTY) |
	       FIELD_PUT(tick, LOOKOUT_TICK);
}

/* It is NOBODY if the word is 0. */
static uint32_t lookout_index(uint64_t word)
{
	return (uint32_t)FIELD_GET(word, LOOKOUT_SLOT) - 1;
}

/* Our own @tick may be a little old. A jump of the clock costs only a needless appointment. */
static bool is_recent(uint64_t word, uint64_t tick)
{
	uint64_t theirs = FIELD_GET(word, LOOKOUT_TICK);

	return tick <= theirs + MAX_TICKS_LATE && theirs <= tick + 1;
}

void nu_crew_post_lookout(const struct queue *queue, struct roster *roster, uint32_t except)
{
	for (;;) {
		uint64_t word = LOAD(queue->shared->lookout, seq_cst);
		uint32_t index = lookout_index(word);
		nudge_id id = index == except ? 0 : worker_if_fit(queue, TO_WATCH, index);

		if (id && is_recent(word, nu_roster_tick(roster))) {
			/* Whoever appointed it may have died before telling it. */
			if (!FIELD_GET(word, LOOKOUT_ON_DUTY))
				pending_post(queue->bus, id, NUDGE_JOB);
			return;
		}
		nudge_id next = choose(queue, TO_WATCH, except);

		if (!next) {
			call_slow_workers(queue);
			return;
		}
		uint64_t appointed = lookout_word(id_index(next), false, nu_roster_tick(roster));

		/* A lookout that has missed its rounds has stopped or died. */
		if (next == id)
			bitmap_set(queue->crew[CREW_SLOW], index);
		if (next == id || nu_roster_is_gone(roster, next))
			CAS(queue->shared->lookout, word, 0, seq_cst);
		else
			CAS(queue->shared->lookout, word, appointed, seq_cst);
		/* The next pass tells whoever is now appointed, or chooses again. */
	}
}

/* The error of a wake-up is dropped: the job is there, and the lookout will find it. */
void nu_crew_call(const struct queue *queue, struct roster *roster)
{
	if (!nu_crew_count(queue, CREW_IDLE))
		return;
	nudge_id id = worker_if_fit(queue, TO_WORK, LOAD(queue->shared->preferred, relaxed));

	if (!id)
		id = choose(queue, TO_WORK, NOBODY);
	if (!id) {
		call_slow_workers(queue);
		return;
	}
	pending_post(queue->bus, id, NUDGE_JOB);
	nu_crew_post_lookout(queue, roster, id_index(id));
}

bool nu_crew_is_lookout(const struct queue *queue, uint32_t index)
{
	return lookout_index(LOAD(queue->shared->lookout, seq_cst)) == index;
}

bool nu_crew_has_lookout(const struct queue *queue, uint64_t tick)
{
	uint64_t word = LOAD(queue->shared->lookout, seq_cst);

	return FIELD_GET(word, LOOKOUT_ON_DUTY) && is_recent(word, tick) &&
	       worker_if_fit(queue, TO_WATCH, lookout_index(word));
}

void nu_crew_go_on_duty(const struct queue *queue, uint32_t index, uint64_t tick)
{
	uint64_t word = lookout_word(index, true, tick);

	if (LOAD(queue->shared->lookout, seq_cst) != word)
		STORE(queue->shared->lookout, word, seq_cst);
}

void nu_crew_go_off_duty(const struct queue *queue, uint32_t index)
{
	uint64_t word = LOAD(queue->shared->lookout, seq_cst);

	if (lookout_index(word) == index)
		CAS(queue->shared->lookout, word, 0, seq_cst);
}
