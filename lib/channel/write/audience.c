/* audience.c: finding a batch's readers, and waking those that sleep. */
#include "channel/write/audience.h"

#include <assert.h>
#include <stdlib.h>

#include "channel/announce.h"
#include "channel/cursor.h"
#include "latch/wake.h"

#define MEMOS 1024

/*
 * The audience that a channel had at a version of the filter. One is made only if the audience has
 * at most one part, and the filter went by the channel's hash alone. An unused memo needs no flag:
 * its zeros say that the audience was empty at version 0, before anybody had subscribed.
 */
struct memo {
	uint64_t version, allowed_until, bits;
	uint32_t hash;
	uint16_t word, left_out;
};

int nu_audience_open(struct audience *audience, const struct seat *seat)
{
	audience->seat = seat;
	audience->bus = seat->bus;
	audience->end = audience->parts =
		calloc(seat->bus->layout.words, sizeof(struct audience_part));
	audience->answer = calloc(seat->bus->layout.words, sizeof(uint64_t));
	audience->memos = calloc(MEMOS, sizeof(struct memo));
	return audience->parts && audience->answer && audience->memos ? 0 : -ENOMEM;
}

void nu_audience_close(struct audience *audience)
{
	free(audience->parts);
	free(audience->answer);
	free(audience->memos);
}

/* == Memos == */

static struct memo *memo_of(const struct audience *audience)
{
	return &audience->memos[audience->channel.hash / REGIONS % MEMOS];
}

static bool memo_holds(const struct memo *memo, const struct audience *audience, uint64_t version)
{
	return memo->hash == audience->channel.hash && memo->version == version &&
	       stamp_exists(&audience->channel) && !key_is_prefix_or_told(audience->channel.flags);
}

static void make_memo_if_it_fits(struct audience *audience)
{
	if (audience->end - audience->parts <= 1)
		*memo_of(audience) = (struct memo){
			.version = audience->version,
			.bits = audience->size ? audience->parts->bits : 0,
			.hash = audience->channel.hash,
			.word = (uint16_t)audience->parts->word,
			.left_out = (uint16_t)audience->left_out,
		};
}

/*
 * The members or the filter's @version have changed, so `allowed_until` and `streak` no longer
 * hold. A change of channel alone keeps them, since two channels may have the same audience.
 */
static void begin_new_audience(struct audience *audience, uint64_t version)
{
	audience->version = version;
	audience->allowed_until = 0;
	streak_break(&audience->streak);
}

static void use_memo(struct audience *audience, const struct memo *memo)
{
	struct audience_part *part = audience->parts;

	audience->valid = true;
	if (audience->end == part + 1 && part->bits == memo->bits && part->word == memo->word &&
	    audience->version == memo->version)
		return; /* the last channel had the same audience */
	begin_new_audience(audience, memo->version);
	*part = (struct audience_part){memo->bits, memo->word};
	audience->end = part + (memo->bits != 0);
	audience->size = count_bits(memo->bits);
	audience->left_out = memo->left_out;
	audience->allowed_until = memo->allowed_until;
}

/* == Choosing it == */

static void select_key(struct audience *audience, const struct key *key)
{
	struct memo *memo = memo_of(audience);

	/* The channel that we leave keeps its allowance, for when it is next selected. */
	if (audience->valid && memo_holds(memo, audience, audience->version))
		memo->allowed_until = audience->allowed_until;
	stamp_set(&audience->channel, key);
	/* A prefix's gap, or a told message, may be for a member with nothing in its region. */
	audience->region =
		key_is_prefix_or_told(key->flags) ? ANY_REGION : filter_region_of(key->hash);
	audience->valid = false;
	memo = memo_of(audience);
	if (memo_holds(memo, audience, audience->version))
		use_memo(audience, memo);
}

void nu_audience_select(struct audience *audience, const struct key *key)
{
	if (!key) {
		stamp_clear(&audience->channel);
		audience->region = ANY_REGION;
		audience->valid = false;
	} else if (!stamp_is_of(&audience->channel, key)) {
		select_key(audience, key);
	}
}

FLATTEN int nu_audience_select_channel(struct audience *audience, const char *channel)
{
	struct key key;
	int error = key_parse(channel, 0, &key);

	if (!error)
		select_key(audience, &key);
	return error;
}

/* Rebuilds `parts` from the first @words of `answer`. Returns whether they changed. */
static bool parts_from_answer(struct audience *audience, uint32_t words)
{
	struct audience_part *part = audience->parts;
	bool changed = false;

	for (uint32_t word = 0; word < words; word++) {
		uint64_t bits = audience->answer[word];

		if (!bits)
			continue;
		changed |= part->bits != bits || part->word != word;
		*part++ = (struct audience_part){bits, word};
	}
	changed |= part != audience->end;
	audience->end = part;
	return changed;
}

static void count_members(struct audience *audience, uint32_t words)
{
	shared64 *subscribers = audience->bus->bitmaps[BITMAP_SUBSCRIBERS];
	uint32_t size = 0, left_out = 0;

	for (uint32_t word = 0; word < words; word++) {
		uint64_t bits = audience->answer[word];

		size += count_bits(bits);
		left_out += count_bits(LOAD(subscribers[word], relaxed) & ~bits);
	}
	audience->size = size;
	audience->left_out = left_out;
}

void nu_audience_gather(struct audience *audience, struct messages batch, uint64_t version)
{
	const struct nudge_bus *bus = audience->bus;
	uint32_t words = bus_words_used(bus);
	struct key key = stamp_key(&audience->channel);
	bool went_by_hash = false;

	if (stamp_exists(&audience->channel))
		went_by_hash = nu_filter_match_key(bus, &key, words, audience->answer);
	else
		nu_filter_match(bus, batch, words, audience->answer);
	if (parts_from_answer(audience, words) || version != audience->version) {
		begin_new_audience(audience, version);
		count_members(audience, words);
	}
	if (went_by_hash)
		make_memo_if_it_fits(audience);
	audience->valid = true;
}

/* == Announcing to it == */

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
	FOR_EACH_PART(part, audience)
		nu_announce_unpark(bus, position, part->word, part->bits);
	log_advance_head(bus, position);
	/* Wake them whoever unparked them. If we die here, a publisher or our reaper does. */
	FOR_EACH_PART(part, audience) {
		uint64_t idle = LOAD(bus->bitmaps[BITMAP_IDLE][part->word], seq_cst); /* [park] */
		uint32_t index;

		FOR_EACH_BIT(index, part->word * 64, part->bits & idle)
			wake_if_active(bus, index, &tally);
	}
	counters_add(seat, COUNT_SIGNALED, tally.woken);
	counters_add(seat, COUNT_AHEAD, tally.ahead);
	counters_add(seat, COUNT_ADVANCING,
	             audience->size - tally.woken - tally.ahead - tally.failed);
	return (int)tally.failed;
}
