/* subscriptions.h: exactly what a member wants. The filter only knows what it may want. */
#ifndef NUDGE_CHANNEL_SUBSCRIPTIONS_H
#define NUDGE_CHANNEL_SUBSCRIPTIONS_H

#include "channel/key.h"
#include "member.h"

/* Whether the message or gap on @key, at @position, is for this member. */
bool nu_subscriptions_want(const struct subscriptions *all, const struct key *key,
                           uint64_t position);

void nu_subscriptions_free(struct subscriptions *all);

#endif
