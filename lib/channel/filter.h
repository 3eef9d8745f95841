/*
 * filter.h: who may want a channel. A Bloom filter for each member, stored bit-sliced: a row has
 * a bit for every member, so a few ANDs test them all. Only a slot's owner writes its column.
 *
 * [filter] A subscriber sets its bits, advances filter_version, then reads the log's end. A
 * publisher commits, then reads the version and the bits. All are seq_cst, so a batch at or after
 * a subscription's start finds it.
 */
#ifndef NUDGE_CHANNEL_FILTER_H
#define NUDGE_CHANNEL_FILTER_H

#include "bus.h"
#include "channel/key.h"

#define ROWS_PER_KEY 6

struct rows {
	uint32_t at[ROWS_PER_KEY];
};

/* The regions in which a reader may want something: enough to skip most entries unread. */
struct regions {
	uint64_t bits[REGIONS / 64];
};

static inline bool regions_have(const struct regions *regions, uint8_t region)
{
	return regions->bits[region / 64] & bit_of(region);
}

static inline uint32_t filter_rows(const struct nudge_bus *bus)
{
	return REGIONS * bus->layout.region_rows;
}

struct rows nu_filter_rows(const struct nudge_bus *bus, uint32_t hash);
struct regions nu_filter_regions(const struct nudge_bus *bus, uint32_t index);

/* Changes to one's own column. They count once nu_filter_changed() has been called. */
void nu_filter_set(struct nudge_bus *bus, uint32_t index, uint32_t row);
void nu_filter_clear(struct nudge_bus *bus, uint32_t index, uint32_t row);
void nu_filter_changed(struct nudge_bus *bus);

/* Empties the column of a slot that the caller has claimed. */
void nu_filter_wipe(struct nudge_bus *bus, uint32_t index);

/* Fills @words words of @bits with the members that may want any of @messages. */
void nu_filter_match(const struct nudge_bus *bus, struct messages messages, uint32_t words,
                     uint64_t *bits);
void nu_filter_match_key(const struct nudge_bus *bus, const struct key *key, uint32_t words,
                         uint64_t *bits);

/* The same, for the member in slot @index alone. */
bool nu_filter_matches(const struct nudge_bus *bus, struct messages messages, uint32_t index);

#endif
