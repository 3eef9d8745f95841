/* subscriptions.h: exactly what a member wants. The filter knows only what it may want. */
#ifndef NUDGE_CHANNEL_READ_SUBSCRIPTIONS_H
#define NUDGE_CHANNEL_READ_SUBSCRIPTIONS_H

#include "bus/seat.h"
#include "channel/filter.h"
#include "channel/stamp.h"

struct subscription {
	struct subscription *next;
	uint64_t since; /* the first position that it covers */
	uint64_t count; /* calls of nudge_subscribe() that have not been undone */
	struct key key;
	char spelling[]; /* as in a stamp; the key's name lies in it */
};

/*
 * A hash table in private memory. The member's column of the filter has the bit of each row whose
 * `row_users` is not 0, so it matches at least every key in the table.
 */
struct subscriptions {
	struct subscription **buckets;
	uint32_t capacity; /* of `buckets`: 0 or a power of two */
	uint32_t count;
	nudge_id self;                         /* to know the messages that are told to us */
	const struct subscription *everything; /* the one to the empty prefix, or NULL */
	uint32_t prefixes;                     /* how many subscriptions are to a prefix */
	uint8_t *row_users;     /* for each row of the filter, how many need its bit */
	struct regions regions; /* a copy of the slot's, which every fetch needs */
	uint32_t last_hash;     /* of the last message that was looked up */
	struct stamp recent;    /* a channel whose later messages are all known to be wanted */
};

/* For a @seat that has just got its slot. */
void nu_subscriptions_start(struct subscriptions *all, const struct seat *seat);

/* nudge_subscribe() and nudge_unsubscribe(). */
int nu_subscriptions_add(struct subscriptions *all, const struct seat *seat, const struct key *key,
                         uint64_t *since);
int nu_subscriptions_remove(struct subscriptions *all, const struct seat *seat,
                            const struct key *key);

void nu_subscriptions_free(struct subscriptions *all);

/* Whether the message or gap on @key is told to us, or had a subscription at @position. */
bool nu_subscriptions_cover(const struct subscriptions *all, const struct key *key,
                            uint64_t position);

/* Whether the member is to be given the message of @view, from the batch at @position. */
static inline bool subscriptions_want(const struct subscriptions *all, const struct view *view,
                                      uint64_t position)
{
	if (view->key.length == all->recent.length && stamp_is_on(&all->recent, view->message))
		return true;
	return !(view->key.flags & REPEATED_GAP) &&
	       nu_subscriptions_cover(all, &view->key, position);
}

/* A message on @key was wanted, so later ones there need no lookup. */
static inline void subscriptions_remember(struct subscriptions *all, const struct key *key)
{
	stamp_set(&all->recent, key);
}

/*
 * Whether the channel of @message itself, not a prefix, had a subscription at @position. A no is
 * not final: nu_subscriptions_cover() decides. The caller knows that the message is long enough for
 * its name. A channel that comes twice in a row becomes `recent`.
 */
static inline bool subscriptions_have_channel(struct subscriptions *all,
                                              const struct message *message, uint64_t position)
{
	const struct subscription *found =
		all->count ? all->buckets[message->hash & (all->capacity - 1)] : NULL;

	while (found && found->key.hash != message->hash)
		found = found->next;
	if (!found || found->since > position ||
	    !stamp_spells(found->spelling, stamp_size(found->key.length), message))
		return false;
	if (all->last_hash == message->hash)
		subscriptions_remember(all, &found->key);
	all->last_hash = message->hash;
	return true;
}

#endif
