/* filter.c: the rows of the filter. Every atomic here is part of [filter]. */
#include "channel/filter.h"

#include "base/bitmap.h"

static shared64 *row_at(const struct nudge_bus *bus, uint32_t row)
{
	return bus->filter + (size_t)row * bus->layout.words;
}

/*
 * Each of these odd numbers mixes the hash into the high bits of a product, which choose one of
 * @count rows, a power of two. Those lie at @offset in the hash's region.
 */
static struct rows choose_rows(const struct nudge_bus *bus, uint32_t hash, uint32_t offset,
                               uint32_t count)
{
	/* The fractions of the square roots of the first primes, as in SHA-512, made odd. */
	static const uint64_t mixers[ROWS_PER_KEY] = {0x6a09e667f3bcc909, 0xbb67ae8584caa73b,
	                                              0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	                                              0x510e527fade682d1, 0x9b05688c2b3e6c1f};
	uint32_t first = filter_region_of(hash) * filter_region_rows(bus) + offset;
	struct rows rows;

#pragma GCC unroll 6
	for (int i = 0; i < ROWS_PER_KEY; i++)
		rows.at[i] = first + ((uint32_t)(hash * mixers[i] >> 44) & (count - 1));
	return rows;
}

struct rows nu_filter_rows_of_key(const struct nudge_bus *bus, uint32_t hash)
{
	return choose_rows(bus, hash, 0, bus->layout.key_rows);
}

struct rows nu_filter_rows_of_parent(const struct nudge_bus *bus, uint32_t hash)
{
	return choose_rows(bus, hash, bus->layout.key_rows, bus->layout.parent_rows);
}

struct regions nu_filter_regions(const struct nudge_bus *bus, uint32_t index)
{
	/* A prefix matches names of every region. */
	bool all = bitmap_test(bus->bitmaps[BITMAP_PREFIXERS], index);
	struct regions regions;

	for (int i = 0; i < REGIONS / 64; i++)
		regions.bits[i] = all ? UINT64_MAX : LOAD(bus->slots[index].regions[i], seq_cst);
	bitset_set(regions.bits, ANY_REGION);
	return regions;
}

void nu_filter_set(struct nudge_bus *bus, uint32_t index, uint32_t row)
{
	/* The region comes first, because our reaper would clear only the marked regions. */
	bitmap_set(bus->slots[index].regions, row / filter_region_rows(bus));
	bitmap_set(row_at(bus, row), index);
}

void nu_filter_clear(struct nudge_bus *bus, uint32_t index, uint32_t row)
{
	if (bitmap_test(row_at(bus, row), index))
		bitmap_clear(row_at(bus, row), index);
}

/* Looking first keeps the bitmap's line, which every publisher reads, from being written. */
static void set_flag(shared64 *bitmap, uint32_t index, bool value)
{
	if (bitmap_test(bitmap, index) != value)
		bitmap_assign(bitmap, index, value);
}

void nu_filter_set_everything(struct nudge_bus *bus, uint32_t index, bool everything)
{
	set_flag(bus->bitmaps[BITMAP_EVERYTHING], index, everything);
}

void nu_filter_end_change(struct nudge_bus *bus, uint32_t index, bool any, bool prefix)
{
	set_flag(bus->bitmaps[BITMAP_SUBSCRIBERS], index, any);
	set_flag(bus->bitmaps[BITMAP_PREFIXERS], index, prefix);
	FETCH_ADD(bus->header->filter_version, 1, seq_cst);
}

void nu_filter_wipe(struct nudge_bus *bus, uint32_t index)
{
	shared64 *regions = bus->slots[index].regions;
	uint32_t size = filter_region_rows(bus), region;

	for (uint32_t word = 0; word < REGIONS / 64; word++)
		FOR_EACH_BIT(region, word * 64, LOAD(regions[word], seq_cst)) {
			for (uint32_t row = region * size; row < (region + 1) * size; row++)
				nu_filter_clear(bus, index, row);
			bitmap_clear(regions, region);
		}
	nu_filter_set_everything(bus, index, false);
	nu_filter_end_change(bus, index, false, false);
}

/* The members in word @word of a bitset that have all of @rows. */
static uint64_t having_all(const struct nudge_bus *bus, const struct rows *rows, uint32_t word)
{
	/* A damaged segment may have bits set for slots that do not exist. */
	uint64_t bits = bus_slot_bits(bus, word);
	shared64 *column = bus->filter + word;
	size_t stride = bus->layout.words;

#pragma GCC unroll 6
	for (int i = 0; i < ROWS_PER_KEY; i++)
		if (bits)
			bits &= LOAD(column[rows->at[i] * stride], seq_cst);
	return bits;
}

/* Adds the members that have all of @rows, and that are in @among unless that is NULL. */
static void add_matching(const struct nudge_bus *bus, struct rows rows, shared64 *among,
                         const struct question *question)
{
	for (uint32_t i = 0, word = question->first; i < question->words; i++, word++) {
		uint64_t bits = among ? LOAD(among[word], seq_cst) : UINT64_MAX;

		if (bits)
			question->answer[i] |= bits & having_all(bus, &rows, word);
	}
}

static void clear_answer(const struct nudge_bus *bus, struct question *question)
{
	uint64_t prefixers = 0;

	for (uint32_t i = 0; i < question->words; i++) {
		question->answer[i] = 0;
		prefixers |= LOAD(bus->bitmaps[BITMAP_PREFIXERS][question->first + i], seq_cst);
	}
	question->has_prefixers = prefixers;
}

static void add_told_member(const struct nudge_bus *bus, uint32_t index,
                            const struct question *question)
{
	if (index < bus->limits.members && index / 64 - question->first < question->words)
		question->answer[index / 64 - question->first] |= bit_of(index);
}

static void add_key(const struct nudge_bus *bus, const struct key *key,
                    const struct question *question)
{
	shared64 *everything = bus->bitmaps[BITMAP_EVERYTHING];

	if (unlikely(key_is_prefix_or_told(key->flags))) {
		if (key->flags & NUDGE_TOLD) {
			add_told_member(bus, key->hash, question);
			return;
		}
		/* A prefix's gap is also for whoever has subscribed to something under it. */
		add_matching(bus, nu_filter_rows_of_parent(bus, key->hash), NULL, question);
	}
	add_matching(bus, nu_filter_rows_of_key(bus, key->hash), NULL, question);
	if (!question->has_prefixers) /* a member that hears everything is one too */
		return;
	for (uint32_t i = 0, word = question->first; i < question->words; i++, word++)
		question->answer[i] |= LOAD(everything[word], seq_cst) & bus_slot_bits(bus, word);
	for (struct key prefix = {0}; key_next_prefix(key, &prefix);)
		add_matching(bus, nu_filter_rows_of_key(bus, prefix.hash),
		             bus->bitmaps[BITMAP_PREFIXERS], question);
}

/* Two names with one hash match the same members, unless their prefixes are looked up too. */
static bool matches_as_last(const struct question *question, const struct key *key)
{
	return question->has_prefixers ? key_equal(key, &question->last)
	                               : filter_has_last_hash(question, key);
}

FLATTEN bool nu_filter_ask(const struct nudge_bus *bus, struct question *question,
                           struct messages messages)
{
	struct view view;

	RACY_BEGIN();
	bool more = messages_next(&messages, &view);
	bool begins_anew =
		!more || !question->is_for_last_only || !matches_as_last(question, &view.key);

	if (begins_anew) {
		clear_answer(bus, question);
		question->is_for_last_only = more;
	}
	if (begins_anew && more) {
		add_key(bus, &view.key, question);
		question->last = view.key;
	}
	while (more && messages_next(&messages, &view))
		if (!matches_as_last(question, &view.key)) {
			add_key(bus, &view.key, question);
			question->last = view.key;
			question->is_for_last_only = false;
		}
	RACY_END();
	return begins_anew || !question->is_for_last_only;
}

void nu_filter_match(const struct nudge_bus *bus, struct messages messages, uint32_t words,
                     uint64_t *members)
{
	nu_filter_ask(bus, &(struct question){.words = words, .answer = members}, messages);
}

FLATTEN bool nu_filter_match_key(const struct nudge_bus *bus, const struct key *key, uint32_t words,
                                 uint64_t *members)
{
	struct question question = {.words = words, .answer = members};

	clear_answer(bus, &question);
	add_key(bus, key, &question);
	return !question.has_prefixers && !key_is_prefix_or_told(key->flags);
}

bool nu_filter_may_want(const struct nudge_bus *bus, struct messages messages, uint32_t index)
{
	uint64_t answer;

	nu_filter_ask(bus, &(struct question){.first = index / 64, .words = 1, .answer = &answer},
	              messages);
	return answer & bit_of(index);
}
