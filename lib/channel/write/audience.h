/*
 * audience.h: the members that may want the batch that is being published.
 *
 * It is remembered from one publish to the next on the same channel, until the filter changes. So
 * a publish costs the same however many members are on other channels.
 */
#ifndef NUDGE_CHANNEL_WRITE_AUDIENCE_H
#define NUDGE_CHANNEL_WRITE_AUDIENCE_H

#include "bus/counters.h"
#include "channel/filter.h"
#include "channel/log.h"
#include "channel/stamp.h"

/* While `valid`, `members` is what the filter said of the selected batch at `version`. */
struct audience {
	const struct seat *seat;
	struct nudge_bus *bus; /* the seat's, one load nearer: every step of a publish needs it */
	uint64_t *members;     /* a bitset of slots */
	uint16_t *occupied;    /* the indexes of its words that are not zero */
	uint32_t words;        /* of `members` */
	uint32_t occupied_count;
	uint32_t size;   /* how many members it has */
	uint32_t others; /* how many subscribers it leaves out */
	uint64_t version;
	uint64_t allowed_until; /* the least of its members' allowances, or 0: see allowance.h */
	bool valid;
	uint8_t region;       /* for the batch's log entry */
	struct stamp channel; /* none if the batch is on several */
};

/* Allocates, for a @seat that need not have its slot yet. Close it even after a failure. */
int nu_audience_open(struct audience *audience, const struct seat *seat);
void nu_audience_close(struct audience *audience);

/* == Choosing it == */

/* The next batch is all on @key; or, if that is NULL, on several channels. */
void nu_audience_select(struct audience *audience, const struct key *key);

/* Whether messages on @channel are selected already, which saves hashing its name. */
static inline bool audience_is_for(const struct audience *audience, const char *channel)
{
	const struct stamp *stamp = &audience->channel;

	return stamp_exists(stamp) && !stamp->flags && strcmp(stamp->name, channel) == 0;
}

/* Asks the filter, whose @version has just been read. */
void nu_audience_gather(struct audience *audience, struct messages batch, uint64_t version);

/* Brings it up to date with the filter. The @batch is read only if it is on several channels. */
static inline void audience_refresh(struct audience *audience, struct messages batch)
{
	uint64_t version = filter_version(audience->bus);

	if (unlikely(!audience->valid || audience->version != version))
		nu_audience_gather(audience, batch, version);
}

/* == Who is in it == */

static inline bool audience_is_empty(const struct audience *audience)
{
	return !audience->occupied_count;
}

/* Whether any of it is in one of the bus's bitmaps. */
static inline bool audience_meets(const struct audience *audience, enum bitmap which)
{
	shared64 *bitmap = audience->bus->bitmaps[which];

	for (uint32_t i = 0; i < audience->occupied_count; i++) {
		uint32_t word = audience->occupied[i];

		if (audience->members[word] & LOAD(bitmap[word], seq_cst)) /* [park] */
			return true;
	}
	return false;
}

/* == Announcing to it == */

/* audience_announce(), when some of it are idle. */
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
