/*
 * filter.h: who may want a channel.
 *
 * Each member has a Bloom filter: a key sets ROWS_PER_KEY of its bits, and may be wanted only if
 * all of those are set. The filters stand side by side as the columns of one table, so a row has a
 * bit for every member, and a few ANDs test them all. A column is written only by its slot's
 * owner, or by whoever is cleaning the slot.
 *
 * The rows are grouped in regions, and those of one key lie in one region. A log entry names its
 * batch's region, so a reader skips most batches that are not for it without touching them.
 *
 * A gap for a prefix is for everyone that has subscribed to something under it. So a member also
 * enters each subscription's parents, which are its prefixes, in rows that are kept for those.
 *
 * Two audiences need no rows: the members in BITMAP_EVERYTHING, and the slot that a message is told
 * to, which its key names.
 *
 * [filter] A subscriber sets its bits, advances the filter's version, then reads the log's end. A
 * publisher commits, then reads the version and the bits. All are seq_cst, so a batch at or after
 * a subscription's start finds it.
 */
#ifndef NUDGE_CHANNEL_FILTER_H
#define NUDGE_CHANNEL_FILTER_H

#include "bus/bus.h"
#include "channel/messages.h"

#define ROWS_PER_KEY 6

/* In a log entry: every reader has to look at the batch. It is also a region like any other. */
#define ANY_REGION 0

struct rows {
	uint32_t at[ROWS_PER_KEY];
};

/* A bitset of the regions in which a member may want something. */
struct regions {
	uint64_t bits[REGIONS / 64];
};

static inline uint8_t filter_region_of(uint32_t hash)
{
	return hash % REGIONS;
}

static inline uint32_t filter_region_rows(const struct nudge_bus *bus)
{
	return bus->layout.key_rows + bus->layout.parent_rows;
}

static inline uint32_t filter_row_count(const struct nudge_bus *bus)
{
	return REGIONS * filter_region_rows(bus);
}

/* The rows that say "has subscribed to this key", and "has subscribed to something under it". */
struct rows nu_filter_rows_of_key(const struct nudge_bus *bus, uint32_t hash);
struct rows nu_filter_rows_of_parent(const struct nudge_bus *bus, uint32_t hash);

/* The regions of the member in slot @index. One stays marked until the column is wiped. */
struct regions nu_filter_regions(const struct nudge_bus *bus, uint32_t index);

/* It advances after every change, so an answer from the filter holds while this stays the same. */
static inline uint64_t filter_version(const struct nudge_bus *bus)
{
	return LOAD(bus->header->filter_version, seq_cst); /* [filter] */
}

/* == Changing one's own column == */

/* Keys share rows, so the caller counts each row's users, and clears it only after the last. */
void nu_filter_set(struct nudge_bus *bus, uint32_t index, uint32_t row);
void nu_filter_clear(struct nudge_bus *bus, uint32_t index, uint32_t row);

/* Sets whether the member has subscribed to @everything, which is the empty prefix. */
void nu_filter_set_everything(struct nudge_bus *bus, uint32_t index, bool everything);

/*
 * Ends each change by the three calls above, and advances the version. The member now has a
 * subscription if @any, and one to a prefix if @prefix.
 */
void nu_filter_end_change(struct nudge_bus *bus, uint32_t index, bool any, bool prefix);

/* Empties the column of a slot that the caller has made BUSY. */
void nu_filter_wipe(struct nudge_bus *bus, uint32_t index);

/*
 * == Asking it ==
 *
 * Publishers ask, and so do readers before they acknowledge a barrier. Messages that lie in the log
 * may be overwritten meanwhile, so believe an answer for those only after log_still_has(). `words`
 * is at most bus_words_used().
 */

/*
 * A question about some members, which is asked of one batch after another. Most batches are on the
 * channel of the one before, and then the answer is not worked out again. The caller fills in the
 * first group of fields, and zeroes the rest.
 * It does not notice a change of the filter, so it serves for one scan.
 */
struct question {
	uint32_t first, words; /* the members: a range of each row's words */
	uint64_t *answer;      /* a bitset of that many words */

	bool has_prefixers;    /* whether any of the members has subscribed to a prefix */
	struct key last;       /* of the latest message; its name still lies in that message */
	bool is_for_last_only; /* the answer is for that key alone */
};

/* Puts those that may want any of @messages in `answer`. Returns false if it is unchanged. */
bool nu_filter_ask(const struct nudge_bus *bus, struct question *question,
                   struct messages messages);

/* Whether @key has the rows of the latest message's. Its prefixes may have others. */
static inline bool filter_has_last_hash(const struct question *question, const struct key *key)
{
	return key->hash == question->last.hash && key->flags == question->last.flags;
}

/* A short cut, for a batch of one message: if this is true, nu_filter_ask() would return false. */
static inline bool filter_answer_stands(const struct question *question, struct messages messages)
{
	struct view view;

	RACY_BEGIN();
	bool is_single = messages_next(&messages, &view) && !messages_are_left(&messages);

	RACY_END();
	return is_single && question->is_for_last_only && !question->has_prefixers &&
	       filter_has_last_hash(question, &view.key);
}

/* Fills @words words of the bitset @members with those that may want any of @messages. */
void nu_filter_match(const struct nudge_bus *bus, struct messages messages, uint32_t words,
                     uint64_t *members);

/* The same for @key. Returns whether any channel with its hash would get that answer. */
bool nu_filter_match_key(const struct nudge_bus *bus, const struct key *key, uint32_t words,
                         uint64_t *members);

/* Whether the member in slot @index may want any of @messages. */
bool nu_filter_may_want(const struct nudge_bus *bus, struct messages messages, uint32_t index);

#endif
