/* audience.c: finding a batch's readers, and waking those that sleep. */
#include "channel/audience.h"

#include "channel/filter.h"
#include "channel/log.h"
#include "reason.h"

void nu_audience_aim(struct audience *audience, const struct key *key)
{
	struct stamp *stamp = &audience->channel;
	struct key last = stamp_key(stamp);

	if (key && stamp->words && key->flags == last.flags && key_equal(key, &last))
		return;
	audience->valid = false;
	stamp->words = stamp->flags = 0;
	if (key)
		stamp_set(stamp, key);
	audience->region =
		key && !audience_is_everyone(audience) ? region_of(key->hash) : ANY_REGION;
}

void nu_audience_gather(struct nudge_member *me, struct messages batch, uint64_t version)
{
	struct audience *audience = &me->audience;
	shared64 *subscribers = me->bus->bitmaps[BITMAP_SUBSCRIBERS];
	struct key key = stamp_key(&audience->channel);

	audience->span = words_used(me->bus);
	if (audience->channel.words)
		nu_filter_match_key(me->bus, &key, audience->span, audience->bits);
	else
		nu_filter_match(me->bus, batch, audience->span, audience->bits);
	audience->count = audience->members = audience->others = 0;
	for (uint32_t word = 0; word < audience->span; word++) {
		uint64_t bits = audience->bits[word];
		uint64_t others = LOAD(subscribers[word], relaxed) & ~bits; /* only for a counter */

		audience->others += count_bits(others);
		if (bits) {
			audience->members += count_bits(bits);
			audience->words[audience->count++] = (uint16_t)word;
		}
	}
	audience->version = version;
	audience->valid = true;
}

struct tally {
	uint32_t signaled, ahead, failed;
};

/* An ACTIVE cursor is woken at any position: a reclaimer may have moved it past ours. */
static void rouse(struct nudge_bus *bus, uint32_t index, struct tally *tally)
{
	struct slot *slot = &bus->slots[index];

	if (cursor_state(LOAD(slot->cursor, seq_cst)) != ACTIVE) { /* [park] */
		tally->ahead++;
		return;
	}
	nudge_id id = occupant(bus, index);
	bool asleep = sleep_state(LOAD(slot->sleep, relaxed)) == ASLEEP; /* only for the counters */

	if (!id)
		return;
	if (asleep)
		STORE(slot->roused, 1, relaxed);
	int error = wake(bus, id);

	tally->signaled += asleep && !error;
	tally->failed += error && error != -ESRCH;
}

int nu_audience_wake(struct nudge_member *me, uint64_t position)
{
	struct nudge_bus *bus = me->bus;
	const struct audience *audience = &me->audience;
	struct tally tally = {0};

	for (uint32_t i = 0; i < audience->count; i++) {
		uint32_t word = audience->words[i];

		nu_log_announce(bus, position, word, audience->bits[word]);
	}
	log_advance(bus, position);
	for (uint32_t i = 0; i < audience->count; i++) {
		uint32_t word = audience->words[i], index;
		uint64_t idle = LOAD(bus->bitmaps[BITMAP_IDLE][word], seq_cst); /* [park] */

		FOR_EACH_BIT(index, word * 64, audience->bits[word] & idle)
			rouse(bus, index, &tally);
	}
	count(me, COUNT_SIGNALED, tally.signaled);
	count(me, COUNT_AHEAD, tally.ahead);
	count(me, COUNT_ADVANCING, audience->members - tally.signaled - tally.ahead - tally.failed);
	return (int)tally.failed;
}
