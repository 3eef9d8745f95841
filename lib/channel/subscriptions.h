/* subscriptions.h: exactly what a member wants. The filter only knows what it may want. */
#ifndef NUDGE_CHANNEL_SUBSCRIPTIONS_H
#define NUDGE_CHANNEL_SUBSCRIPTIONS_H

#include "channel/key.h"
#include "member.h"

struct subscription {
	struct subscription *next;
	uint64_t since;
	uint64_t count;
	struct key key;
	char name[];
};

bool nu_subscriptions_search(struct subscriptions *all, const struct key *key, uint64_t position);

/* Whether the message or gap on @key, at @position, is for this member. */
static inline bool subscriptions_want(struct subscriptions *all, const struct key *key,
                                      uint64_t position)
{
	const struct subscription *recent = all->recent;

	if (likely(recent && key_equal(&recent->key, key) && recent->since <= position))
		return true;
	return nu_subscriptions_search(all, key, position);
}

void nu_subscriptions_free(struct subscriptions *all);

#endif
