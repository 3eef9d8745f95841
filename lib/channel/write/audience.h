/*
 * audience.h: the members that may want the batch that is being published.
 *
 * It is kept from one publish to the next on the same channel, until the filter changes. So a
 * publish costs the same however many members are on other channels. The audiences of other recent
 * channels are kept too, in a table of memos.
 *
 * A publish selects its channel, refreshes, commits, refreshes again, and announces. Nothing may be
 * selected while a batch is prepared, since its commit still needs the selection. member/publish.c
 * and batch.c select, and writer.c does the rest.
 */
#ifndef NUDGE_CHANNEL_WRITE_AUDIENCE_H
#define NUDGE_CHANNEL_WRITE_AUDIENCE_H

#include "bus/counters.h"
#include "channel/filter.h"
#include "channel/log.h"
#include "channel/stamp.h"
#include "channel/streak.h"

/* Those of an audience's members that lie in word number `word` of a bitset. */
struct audience_part {
	uint64_t bits;
	uint32_t word;
};

/*
 * While `valid`, `parts` is what the filter said of the selected batch at `version`. Two fields are
 * filled in elsewhere, and reset here when the members or the version change: allowance.c writes
 * `allowed_until`, and writer.c adds to `streak`.
 */
struct audience {
	const struct seat *seat;
	struct nudge_bus *bus; /* the seat's, one load nearer: every step of a publish needs it */
	struct audience_part *parts, *end; /* none is empty, and their words rise */
	uint32_t size;                     /* how many members it has */
	uint32_t left_out;                 /* subscribers that are not in it, for a counter */
	uint64_t version;
	uint64_t allowed_until; /* the least of its members' allowances, or 0 if not known */
	struct streak streak;   /* the latest batches that had this audience */
	bool valid;
	uint8_t region;       /* for the batch's log entry */
	struct stamp channel; /* none if the batch is on several */

	uint64_t *answer; /* a bitset, for the filter to fill */
	struct memo *memos;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @part is the name that is declared. */
#define FOR_EACH_PART(part, audience)                                                              \
	for (const struct audience_part *part = (audience)->parts, *end_ = (audience)->end;        \
	     part < end_; part++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Allocates, for a @seat that need not have its slot yet. Close it even after a failure. */
int nu_audience_open(struct audience *audience, const struct seat *seat);
void nu_audience_close(struct audience *audience);

/* == Choosing it == */

/* The next batch is all on @key; or, if that is NULL, on several channels. */
void nu_audience_select(struct audience *audience, const struct key *key);

/* The next batch is one message on a host's @channel. Returns 0, or the error of key_parse(). */
int nu_audience_select_channel(struct audience *audience, const char *channel);

/* Whether messages on @channel are selected already, which saves hashing its name. */
static inline bool audience_is_for(const struct audience *audience, const char *channel)
{
	const struct stamp *stamp = &audience->channel;

	return stamp_exists(stamp) && !stamp->flags && strcmp(stamp->name, channel) == 0;
}

/* audience_refresh(), when it has to ask the filter, whose @version has just been read. */
void nu_audience_gather(struct audience *audience, struct messages batch, uint64_t version);

/* Brings it up to date with the filter. The @batch is read only if it is on several channels. */
static inline void audience_refresh(struct audience *audience, struct messages batch)
{
	uint64_t version = filter_version(audience->bus);

	if (unlikely(!audience->valid || audience->version != version))
		nu_audience_gather(audience, batch, version);
}

/* == Who is in it, as of the last refresh == */

static inline bool audience_is_empty(const struct audience *audience)
{
	return !audience->size;
}

/* Whether any of its members has a bit in the bus's bitmap @which. */
static inline bool audience_meets(const struct audience *audience, enum bitmap which)
{
	shared64 *bitmap = audience->bus->bitmaps[which];

	FOR_EACH_PART(part, audience)
		if (unlikely(part->bits & LOAD(bitmap[part->word], seq_cst))) /* [park] */
			return true;
	return false;
}

/* == Announcing to it == */

/* audience_announce(), when some of the members are idle. */
int nu_audience_announce_to_idle(const struct audience *audience, uint64_t position);

/* Announces the batch at @position and wakes its readers. Returns how many could not be woken. */
static inline int audience_announce(const struct audience *audience, uint64_t position)
{
	if (audience_meets(audience, BITMAP_IDLE))
		return nu_audience_announce_to_idle(audience, position);
	/* Nobody has to be unparked: whoever is not idle will look at the log before it parks. */
	log_advance_head(audience->bus, position);
	counters_add(audience->seat, COUNT_ADVANCING, audience->size);
	return 0;
}

#endif
