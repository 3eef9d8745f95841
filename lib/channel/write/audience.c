/* audience.c: finding a batch's readers, and waking those that sleep. */
#include "channel/write/audience.h"

#include <assert.h>
#include <stdlib.h>

#include "channel/announce.h"
#include "channel/cursor.h"
#include "latch/wake.h"

int nu_audience_open(struct audience *audience, const struct seat *seat)
{
	audience->seat = seat;
	audience->bus = seat->bus;
	audience->members = calloc(seat->bus->layout.words, sizeof *audience->members);
	audience->occupied = calloc(seat->bus->layout.words, sizeof *audience->occupied);
	return audience->members && audience->occupied ? 0 : -ENOMEM;
}

void nu_audience_close(struct audience *audience)
{
	free(audience->members);
	free(audience->occupied);
}

void nu_audience_select(struct audience *audience, const struct key *key)
{
	struct stamp *stamp = &audience->channel;
	struct key last = stamp_key(stamp);

	if (key && stamp_exists(stamp) && key->flags == last.flags && key_equal(key, &last))
		return;
	audience->valid = false;
	stamp_clear(stamp);
	if (key)
		stamp_set(stamp, key);
	/* A prefix's gap is for the subscribers of names in any region. */
	audience->region =
		key && !(key->flags & NUDGE_PREFIX) ? filter_region_of(key->hash) : ANY_REGION;
}

void nu_audience_gather(struct audience *audience, struct messages batch, uint64_t version)
{
	const struct nudge_bus *bus = audience->bus;
	shared64 *subscribers = bus->bitmaps[BITMAP_SUBSCRIBERS];
	struct key key = stamp_key(&audience->channel);

	audience->words = bus_words_used(bus);
	if (stamp_exists(&audience->channel))
		nu_filter_match_key(bus, &key, audience->words, audience->members);
	else
		nu_filter_match(bus, batch, audience->words, audience->members);
	audience->occupied_count = audience->size = audience->others = 0;
	for (uint32_t word = 0; word < audience->words; word++) {
		uint64_t bits = audience->members[word];
		uint64_t others = LOAD(subscribers[word], relaxed) & ~bits; /* only for a counter */

		audience->others += count_bits(others);
		if (bits) {
			audience->size += count_bits(bits);
			audience->occupied[audience->occupied_count++] = (uint16_t)word;
		}
	}
	audience->version = version;
	audience->allowed_until = 0;
	audience->valid = true;
}

/* What became of the idle members of the audience. */
struct tally {
	uint32_t woken;
	uint32_t ahead; /* they had read the batch and parked again */
	uint32_t failed;
};

/* The member is woken even if its cursor is past our batch: it may have a gap in its place. */
static void wake_if_active(struct nudge_bus *bus, uint32_t index, struct tally *tally)
{
	struct slot *slot = &bus->slots[index];

	if (cursor_state(LOAD(slot->cursor, seq_cst)) != ACTIVE) { /* [park] */
		tally->ahead++;
		return;
	}
	nudge_id id = slot_member(bus, index);
	bool asleep = sleep_state(LOAD(slot->sleep, relaxed)) == ASLEEP; /* only for the counters */

	if (!id)
		return;
	if (asleep)
		counters_note_publish_woke(slot);
	int error = wake_member(bus, id);

	tally->woken += asleep && !error;
	tally->failed += error && error != -ESRCH;
}

/* Head advances before any system call, so that the next publisher does not find this undone. */
int nu_audience_announce_to_idle(const struct audience *audience, uint64_t position)
{
	const struct seat *seat = audience->seat;
	struct nudge_bus *bus = seat->bus;
	struct tally tally = {0};

	assert(audience->valid);
	for (uint32_t i = 0; i < audience->occupied_count; i++) {
		uint32_t word = audience->occupied[i];

		nu_announce_unpark(bus, position, word, audience->members[word]);
	}
	log_advance_head(bus, position);
	for (uint32_t i = 0; i < audience->occupied_count; i++) {
		uint32_t word = audience->occupied[i], index;
		uint64_t idle = LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst); /* [park] */

		FOR_EACH_BIT(index, word * 64, audience->members[word] & idle)
			wake_if_active(bus, index, &tally);
	}
	counters_add(seat, COUNT_SIGNALED, tally.woken);
	counters_add(seat, COUNT_AHEAD, tally.ahead);
	counters_add(seat, COUNT_ADVANCING,
	             audience->size - tally.woken - tally.ahead - tally.failed);
	return (int)tally.failed;
}
