/* subscriptions.c: a member's table of subscriptions, kept in step with its filter. */
#include "channel/read/subscriptions.h"

#include <assert.h>
#include <stdlib.h>

#include "base/bitmap.h"
#include "channel/log.h"
#include "reason/waiters.h"

/* The link that leads to @key's subscription, or that ends its chain. */
static struct subscription **link_to(const struct subscriptions *all, const struct key *key)
{
	struct subscription **link = &all->buckets[key->hash & (all->capacity - 1)];

	while (*link && !key_equal(&(*link)->key, key))
		link = &(*link)->next;
	return link;
}

static struct subscription *find(const struct subscriptions *all, const struct key *key)
{
	return all->count ? *link_to(all, key) : NULL;
}

static bool was_live(const struct subscription *subscription, uint64_t position)
{
	return subscription && subscription->since <= position;
}

static bool any_is_under(const struct subscriptions *all, const struct key *prefix,
                         uint64_t position)
{
	for (uint32_t i = 0; i < all->capacity; i++)
		for (const struct subscription *s = all->buckets[i]; s; s = s->next)
			if (was_live(s, position) && s->key.length >= prefix->length &&
			    memcmp(s->key.name, prefix->name, prefix->length) == 0)
				return true;
	return false;
}

void nu_subscriptions_start(struct subscriptions *all, const struct seat *seat)
{
	all->self = seat->id;
	bitset_set(all->regions.bits, ANY_REGION);
}

static bool is_told_to(nudge_id id, const struct key *key)
{
	char name[TOLD_LENGTH];
	struct key own = key_of_member(id, name);

	return key_equal(key, &own);
}

bool nu_subscriptions_cover(const struct subscriptions *all, const struct key *key,
                            uint64_t position)
{
	if (was_live(find(all, key), position))
		return true;
	if (key->flags & NUDGE_TOLD)
		return is_told_to(all->self, key);
	if (was_live(all->everything, position))
		return true;
	for (struct key prefix = {0}; all->prefixes && key_next_prefix(key, &prefix);)
		if (was_live(find(all, &prefix), position))
			return true;
	/* A gap for a prefix is also for everyone that has subscribed to something under it. */
	return key->flags & NUDGE_PREFIX && any_is_under(all, key, position);
}

static int grow(struct subscriptions *all)
{
	uint32_t capacity = all->capacity ? 2 * all->capacity : 16;
	struct subscription **buckets = capacity ? calloc(capacity, sizeof(void *)) : NULL;

	if (!buckets)
		return -ENOMEM;
	for (uint32_t i = 0; i < all->capacity; i++)
		for (struct subscription *s = all->buckets[i], *next; s; s = next) {
			next = s->next;
			s->next = buckets[s->key.hash & (capacity - 1)];
			buckets[s->key.hash & (capacity - 1)] = s;
		}
	free(all->buckets);
	all->buckets = buckets;
	all->capacity = capacity;
	return 0;
}

/* Counts a user of @rows in (+1) or out (-1). A row that reaches UINT8_MAX stays set for good. */
static void update_rows(struct subscriptions *all, const struct seat *seat, struct rows rows,
                        int change)
{
	for (int i = 0; i < ROWS_PER_KEY; i++) {
		uint8_t *users = &all->row_users[rows.at[i]];

		assert(*users || change > 0);
		if (*users == 0)
			nu_filter_set(seat->bus, seat->index, rows.at[i]);
		if (*users < UINT8_MAX)
			*users += change;
		if (*users == 0)
			nu_filter_clear(seat->bus, seat->index, rows.at[i]);
	}
}

static void update_filter(struct subscriptions *all, const struct seat *seat, const struct key *key,
                          int change)
{
	if (key->length) {
		update_rows(all, seat, nu_filter_rows_of_key(seat->bus, key->hash), change);
	} else {
		all->everything = *link_to(all, key);
		nu_filter_set_everything(seat->bus, seat->index, change > 0);
	}
	for (struct key parent = {0}; key_next_prefix(key, &parent);)
		update_rows(all, seat, nu_filter_rows_of_parent(seat->bus, parent.hash), change);
	all->count += change;
	if (key->flags & NUDGE_PREFIX)
		all->prefixes += change;
	assert(all->prefixes <= all->count && all->count <= all->capacity);
	nu_filter_end_change(seat->bus, seat->index, all->count, all->prefixes);
	all->regions = nu_filter_regions(seat->bus, seat->index);
}

static struct subscription *insert(struct subscriptions *all, const struct seat *seat,
                                   const struct key *key)
{
	if (!all->row_users)
		all->row_users = calloc(filter_row_count(seat->bus), 1);
	if (!all->row_users || (all->count == all->capacity && grow(all)))
		return NULL;
	struct subscription *added = calloc(1, sizeof *added + stamp_size(key->length));

	if (!added)
		return NULL;
	char *name = stamp_spell(added->spelling, key);

	added->key = (struct key){name, key->hash, key->length, key->flags};
	*link_to(all, key) = added;
	update_filter(all, seat, key, +1);
	return added;
}

int nu_subscriptions_add(struct subscriptions *all, const struct seat *seat, const struct key *key,
                         uint64_t *since)
{
	struct subscription *subscription = find(all, key);

	if (!subscription && !(subscription = insert(all, seat, key)))
		return -ENOMEM;
	uint64_t end = log_end(seat->bus); /* [filter] After the bits are set. */

	if (subscription->count++ == 0)
		subscription->since = end;
	if (since)
		*since = end;
	/*
	 * [filter] Our bits come before the host's next loads. So a publisher that finds no
	 * audience, and commits nothing, wrote its own data where the host will see it.
	 */
	cpu_fence();
	return 0;
}

int nu_subscriptions_remove(struct subscriptions *all, const struct seat *seat,
                            const struct key *key)
{
	struct subscription *subscription = find(all, key);

	if (!subscription)
		return -ENOENT;
	if (--subscription->count)
		return 0;
	*link_to(all, key) = subscription->next;
	stamp_clear(&all->recent);
	update_filter(all, seat, key, -1);
	free(subscription);
	/* Whoever we were holding up on this channel may go on. */
	nu_waiters_post(seat->bus, NUDGE_ROOM);
	return 0;
}

void nu_subscriptions_free(struct subscriptions *all)
{
	for (uint32_t i = 0; i < all->capacity; i++)
		for (struct subscription *s = all->buckets[i], *next; s; s = next) {
			next = s->next;
			free(s);
		}
	free(all->buckets);
	free(all->row_users);
}
