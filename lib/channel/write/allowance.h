/*
 * allowance.h: holding each member to backlog_limit, at the moment of a publish to it.
 *
 * Counting what a member is owed is far too slow for each publish, so it is mostly ruled out by a
 * bound. The header's `volume` is the sum of the sizes of all records so far, and each record says
 * what that was when it was written. A member cannot come to be owed more than the volume grows by.
 * So each slot has an allowance: a volume below which its member is surely under the limit. Only a
 * publisher that finds an allowance used up looks at the member, and it then writes a new one.
 *
 * A publisher adds to the volume in advance, for some records at a time. Each may thus take a
 * member past its limit by a thousandth, or by the batch that it has staged.
 *
 * An allowance that was once true stays so, even for the slot's next owner. So a publisher that was
 * stopped may write an old one, and the volume and the allowances are all relaxed.
 */
#ifndef NUDGE_CHANNEL_WRITE_ALLOWANCE_H
#define NUDGE_CHANNEL_WRITE_ALLOWANCE_H

#include "channel/write/audience.h"
#include "channel/write/refusal.h"

/*
 * How full the backlog is. A census is stale after its `tick`, or sooner if the volume has reached
 * `until` and a block has been taken.
 */
struct census {
	uint64_t tick, until;
	uint64_t next_spare; /* as in the header, where it moves with each block that is taken */
	uint32_t unspent;    /* blocks */
	uint32_t may_grow;   /* slots that are not behind, and so may come to be owed more */
};

/* One publisher's share of the volume: it has added `next` up to `end`, and has yet to use that. */
struct allowance {
	uint64_t next, end;
	struct census census;
};

/* allowance_admit(), when it has to add to the volume or look at a member. */
int nu_allowance_renew(struct allowance *allowance, struct audience *audience, uint32_t size,
                       struct refusal *refusal);

/*
 * Decides whether @audience, which has been refreshed, may be given a record of @size bytes. A
 * NUDGE_MEMBER_DROP member that is at its limit has its batches dropped. Returns 0, or -EAGAIN with
 * the @refusal filled in. The record's volume is used up even if it is never committed: volume that
 * was kept for later would be spent against allowances that never counted it.
 */
static inline int allowance_admit(struct allowance *allowance, struct audience *audience,
                                  uint32_t size, struct refusal *refusal)
{
	if (unlikely(size > allowance->end - allowance->next ||
	             allowance->next >= audience->allowed_until ||
	             audience_meets(audience, BITMAP_BEHIND)))
		return nu_allowance_renew(allowance, audience, size, refusal);
	allowance->next += size;
	return 0;
}

/* The volume to write in the record of @size bytes that has just been admitted. */
static inline uint64_t allowance_volume(const struct allowance *allowance, uint32_t size)
{
	return allowance->next - size;
}

#endif
