/* filter.c: the rows of the filter. Every atomic here is part of [filter]. */
#include "channel/filter.h"

#include "base/bitmap.h"

static shared64 *row_at(const struct nudge_bus *bus, uint32_t row)
{
	return bus->filter + (size_t)row * bus->layout.words;
}

/* The hash seeds a small generator, whose well-mixed high bits choose rows in its region. */
struct rows nu_filter_rows_of(const struct nudge_bus *bus, uint32_t hash)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
	uint32_t size = bus->layout.region_rows;
	uint64_t state = hash;
	struct rows rows;

	for (int i = 0; i < ROWS_PER_KEY; i++) {
		state = (state + 1) * golden;
		rows.at[i] = filter_region_of(hash) * size + ((uint32_t)(state >> 44) & (size - 1));
	}
	return rows;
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
	bitmap_set(bus->slots[index].regions, row / bus->layout.region_rows);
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

void nu_filter_changed(struct nudge_bus *bus, uint32_t index, bool any, bool prefix)
{
	set_flag(bus->bitmaps[BITMAP_SUBSCRIBERS], index, any);
	set_flag(bus->bitmaps[BITMAP_PREFIXERS], index, prefix);
	FETCH_ADD(bus->header->filter_version, 1, seq_cst);
}

void nu_filter_wipe(struct nudge_bus *bus, uint32_t index)
{
	shared64 *regions = bus->slots[index].regions;
	uint32_t size = bus->layout.region_rows, region;

	for (uint32_t word = 0; word < REGIONS / 64; word++)
		FOR_EACH_BIT(region, word * 64, LOAD(regions[word], seq_cst)) {
			for (uint32_t row = region * size; row < (region + 1) * size; row++)
				nu_filter_clear(bus, index, row);
			bitmap_clear(regions, region);
		}
	nu_filter_changed(bus, index, false, false);
}

/* The members that a question is about, as a range of each row's words, and its answer. */
struct columns {
	uint32_t first, count;
	uint64_t *bits;
};

/* Adds the members whose filters match @hash, and that are in @among unless that is NULL. */
static void add_matching(const struct nudge_bus *bus, uint32_t hash, shared64 *among,
                         struct columns columns)
{
	struct rows rows = nu_filter_rows_of(bus, hash);
	shared64 *first = among ? among : row_at(bus, rows.at[0]);

	for (uint32_t i = 0, word = columns.first; i < columns.count; i++, word++) {
		uint64_t bits = LOAD(first[word], seq_cst);

		/* Without @among, `bits` began as the first row, so that one is skipped. */
		for (int k = !among; bits && k < ROWS_PER_KEY; k++)
			bits &= LOAD(row_at(bus, rows.at[k])[word], seq_cst);
		columns.bits[i] |= bits;
	}
}

static void add_all(shared64 *bitmap, struct columns columns)
{
	for (uint32_t i = 0; i < columns.count; i++)
		columns.bits[i] |= LOAD(bitmap[columns.first + i], seq_cst);
}

/* Empties the answer, and tells whether anyone has a prefix, so that those must be looked up. */
static bool begin(const struct nudge_bus *bus, struct columns columns)
{
	uint64_t prefixers = 0;

	for (uint32_t i = 0; i < columns.count; i++) {
		columns.bits[i] = 0;
		prefixers |= LOAD(bus->bitmaps[BITMAP_PREFIXERS][columns.first + i], seq_cst);
	}
	return prefixers;
}

static void add_key(const struct nudge_bus *bus, const struct key *key, bool prefixes,
                    struct columns columns)
{
	/* A filter cannot tell what lies under a prefix, so its gap goes to everyone. */
	if (key->flags & NUDGE_PREFIX)
		add_all(bus->bitmaps[BITMAP_SUBSCRIBERS], columns);
	add_matching(bus, key->hash, NULL, columns);
	for (struct key prefix = {0}; prefixes && key_next_prefix(key, &prefix);)
		add_matching(bus, prefix.hash, bus->bitmaps[BITMAP_PREFIXERS], columns);
}

static void match(const struct nudge_bus *bus, struct messages messages, struct columns columns)
{
	bool prefixes = begin(bus, columns);
	struct view view;

	RACY_BEGIN();
	while (messages_next(&messages, &view))
		add_key(bus, &view.key, prefixes, columns);
	RACY_END();
}

/* A damaged segment may have bits set for slots that do not exist. */
static void keep_to_slots(const struct nudge_bus *bus, uint32_t words, uint64_t *bits)
{
	if (words)
		bits[words - 1] &= bus_slot_bits(bus, words - 1);
}

void nu_filter_match(const struct nudge_bus *bus, struct messages messages, uint32_t words,
                     uint64_t *members)
{
	match(bus, messages, (struct columns){0, words, members});
	keep_to_slots(bus, words, members);
}

void nu_filter_match_key(const struct nudge_bus *bus, const struct key *key, uint32_t words,
                         uint64_t *members)
{
	struct columns columns = {0, words, members};

	add_key(bus, key, begin(bus, columns), columns);
	keep_to_slots(bus, words, members);
}

bool nu_filter_may_want(const struct nudge_bus *bus, struct messages messages, uint32_t index)
{
	uint64_t bits;

	match(bus, messages, (struct columns){index / 64, 1, &bits});
	return bits & bit_of(index);
}
