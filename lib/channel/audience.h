/*
 * audience.h: the members that may want the batch in hand. It is remembered from one publish to
 * the next on the same channel, so that a publish costs the same however many others there are.
 */
#ifndef NUDGE_CHANNEL_AUDIENCE_H
#define NUDGE_CHANNEL_AUDIENCE_H

#include "channel/key.h"
#include "member.h"

/* The next batch is all on @key; or, if that is NULL, on several channels. */
static inline void audience_aim(struct audience *audience, const struct key *key)
{
	if (likely(key && key_equal(&audience->key, key)))
		return;
	audience->valid = false;
	audience->key = key ? *key : (struct key){0};
	audience->key.name = key ? memcpy(audience->name, key->name, key->length) : NULL;
}

/* In the log's entry, for readers to skip by. */
static inline uint8_t audience_region(const struct audience *audience)
{
	const struct key *key = &audience->key;

	return key->length && !(key->flags & NUDGE_PREFIX) ? region_of(key->hash) : ANY_REGION;
}

/* A prefix's gap goes to every subscriber, so it cannot be refused on any one's account. */
static inline bool audience_can_refuse(const struct audience *audience)
{
	return !(audience->key.flags & NUDGE_PREFIX);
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

/* Announces the batch at @position and wakes its readers. Returns how many could not be woken. */
int nu_audience_tell(struct nudge_member *me, uint64_t position);

#endif
