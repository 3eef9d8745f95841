/*
 * audience.h: the members that may want the batch in hand. It is remembered from one publish to
 * the next on the same channel, so that a publish costs the same however many others there are.
 */
#ifndef NUDGE_CHANNEL_AUDIENCE_H
#define NUDGE_CHANNEL_AUDIENCE_H

#include "channel/key.h"
#include "channel/log.h"
#include "member.h"

/* The next batch is all on @key; or, if that is NULL, on several channels. */
void nu_audience_aim(struct audience *audience, const struct key *key);

/* Whether it is aimed at messages on @channel already, which saves hashing the name. */
static inline bool audience_is_for(const struct audience *audience, const char *channel)
{
	const struct stamp *stamp = &audience->channel;

	return stamp->words && !stamp->flags && strcmp(stamp->name, channel) == 0;
}

/* A prefix's gap goes to every subscriber, so it cannot be refused on any one's account. */
static inline bool audience_is_everyone(const struct audience *audience)
{
	return audience->channel.flags & NUDGE_PREFIX;
}

static inline bool audience_has(const struct audience *audience, uint32_t index)
{
	return index / 64 < audience->span && audience->bits[index / 64] & bit_of(index);
}

void nu_audience_gather(struct nudge_member *me, struct messages batch, uint64_t version);

/* Brings it up to date with the filter. @batch is needed only if it is on several channels. */
static inline void audience_refresh(struct nudge_member *me, struct messages batch)
{
	uint64_t version = LOAD(me->bus->header->filter_version, seq_cst); /* [filter] */

	if (unlikely(!me->audience.valid || me->audience.version != version))
		nu_audience_gather(me, batch, version);
}

/* Whether any of it is in @bitmap. */
static inline bool audience_meets(const struct audience *audience, shared64 *bitmap)
{
	for (uint32_t i = 0; i < audience->count; i++)
		if (audience->bits[audience->words[i]] & LOAD(bitmap[audience->words[i]], seq_cst))
			return true;
	return false;
}

int nu_audience_wake(struct nudge_member *me, uint64_t position);

/* Announces the batch at @position and wakes its readers. Returns how many could not be woken. */
static inline int audience_tell(struct nudge_member *me, uint64_t position)
{
	/* [park] Whoever is not idle will look at the log again before it sleeps. */
	if (audience_meets(&me->audience, me->bus->bitmaps[BITMAP_IDLE]))
		return nu_audience_wake(me, position);
	log_advance(me->bus, position);
	count(me, COUNT_ADVANCING, me->audience.members);
	return 0;
}

#endif
