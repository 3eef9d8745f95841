/* SPDX-License-Identifier: MIT */
/* actor.c: stamping messages, finding torn ones, and keeping the journals. */
#include "actor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct journal *journals;
const char *const channel_names[CHANNELS] = {"c/a", "c/b", "c/c", "c/d",
                                             "c/e", "c/f", "c/g", "c/h"};

/* == Journals == */

static void note(struct actor *actor, struct event event)
{
	struct journal *journal = &journals[actor->number];
	uint64_t length = journal->length;

	journal->events[length % JOURNAL_SIZE] = event;
	atomic_store_explicit(&journal->length, length + 1, memory_order_release);
}

static struct membership *latest_membership(int number)
{
	return &journals[number].memberships[(journals[number].membership_count - 1) % MEMBERSHIPS];
}

void note_killed(int number)
{
	latest_membership(number)->over = true;
}

void note_preparation(struct actor *actor, enum preparation state)
{
	struct membership *membership = latest_membership(actor->number);

	membership->serial = actor->payload.stamp.serial;
	membership->channels = actor->channels;
	membership->state = state;
}

void note_joined(struct actor *actor, uint32_t flags)
{
	struct journal *journal = &journals[actor->number];
	struct membership *membership =
		&journal->memberships[journal->membership_count % MEMBERSHIPS];

	membership->id = nudge_self(actor->me);
	membership->over = false;
	membership->state = UNPREPARED;
	journal->membership_count++;
	note(actor, (struct event){.kind = JOINED, .flags = flags});
}

void note_left(struct actor *actor)
{
	latest_membership(actor->number)->over = true;
	note(actor, (struct event){.kind = LEFT});
}

void note_subscribed(struct actor *actor, unsigned channel, uint64_t since)
{
	/* Otherwise a publish that starts now might not be heard. */
	EXPECT(since <= bus_stats().position);
	actor->subscribed |= 1u << channel;
	note(actor,
	     (struct event){.kind = SUBSCRIBED, .position = since, .stamp.channel = channel});
}

void note_unsubscribed(struct actor *actor, unsigned channel)
{
	actor->subscribed &= ~(1u << channel);
	note(actor, (struct event){.kind = UNSUBSCRIBED, .stamp.channel = channel});
}

void note_attempt(struct actor *actor)
{
	struct journal *journal = &journals[actor->number];

	actor->possible_before = journal->possible;
	journal->possible = journal->serial;
}

void note_outcome(struct actor *actor, int result)
{
	struct journal *journal = &journals[actor->number];

	if (result == -EAGAIN)
		journal->possible = actor->possible_before;
	else if (MUST(result) == 0)
		journal->accepted = journal->serial;
	else
		FAIL("a publish could not wake %d subscribers", result);
	note_preparation(actor, UNPREPARED);
}

/* == Messages == */

/* The tag sums up the stamp and the size, and the padding follows from the tag. */
static uint64_t tag_of(const struct stamp *stamp, size_t size)
{
	uint64_t words[2];

	memcpy(words, stamp, sizeof words);
	return ((words[0] * 0x9e3779b97f4a7c15u + words[1]) * 0x9e3779b97f4a7c15u) + size;
}

static void pad(uint8_t *padding, size_t size, uint64_t tag)
{
	for (size_t i = 0; i < size; i++)
		padding[i] = (tag >> 56) + (tag >> 48 | 1) * i + i / 256;
}

void actor_compose(struct actor *actor, struct shape shape)
{
	struct journal *journal = &journals[actor->number];
	struct stamp *stamp = &actor->payload.stamp;

	*stamp = (struct stamp){.serial = ++journal->serial,
	                        .accepted = journal->accepted,
	                        .possible = journal->possible,
	                        .author = actor->number,
	                        .parts = shape.parts};
	actor->size = sizeof *stamp + shape.padding;
	actor->channels = 0;
	if (!actor->batch)
		MUST(nudge_batch_create(bus, 0, &actor->batch));
	MUST(nudge_batch_rewind(actor->batch, 0));
	for (unsigned part = 0; part < shape.parts; part++) {
		stamp->part = part;
		stamp->channel = shape.channels[part];
		actor->channels |= 1u << stamp->channel;
		actor->tag = tag_of(stamp, actor->size);
		pad(actor->payload.padding, shape.padding, actor->tag);
		MUST(nudge_batch_add(actor->batch, channel_names[stamp->channel], &actor->payload,
		                     actor->size, actor->tag));
	}
}

int publish_composed(struct actor *actor, int64_t timeout)
{
	if (actor->payload.stamp.parts > 1)
		return nudge_publish_batch(actor->me, actor->batch, timeout);
	if (actor->payload.stamp.channel == TOLD_CHANNEL)
		return nudge_tell(actor->me, latest_membership(WITNESS)->id, &actor->payload,
		                  actor->size, actor->tag, timeout);
	return nudge_publish_wait(actor->me, channel_names[actor->payload.stamp.channel],
	                          &actor->payload, actor->size, actor->tag, timeout);
}

static bool intact(const struct nudge_message *message)
{
	const struct payload *payload = message->data;
	size_t size = message->size - sizeof(struct stamp);
	uint8_t padding[MAX_PADDING];

	if (size > MAX_PADDING || message->tag != tag_of(&payload->stamp, message->size))
		return false;
	pad(padding, size, message->tag);
	return memcmp(padding, payload->padding, size) == 0 &&
	       strcmp(message->channel, payload->stamp.channel == TOLD_CHANNEL
	                                        ? ""
	                                        : channel_names[payload->stamp.channel]) == 0;
}

static struct stamp stamp_of_gap(const struct nudge_message *gap)
{
	EXPECT(gap->size == 0 && gap->tag == 0 && *(const char *)gap->data == '\0');
	for (uint8_t channel = 0; channel < CHANNELS; channel++)
		if (strcmp(gap->channel, channel_names[channel]) == 0)
			return (struct stamp){.channel = channel};
	FAIL("torn: a gap at %" PRIu64 " is on no known channel", gap->position);
}

void note_received(struct actor *actor, const struct nudge_message *message)
{
	bool is_gap = message->flags & NUDGE_GAP;

	actor->last_read = message->position;
	if (is_gap && message->flags & NUDGE_PREFIX) {
		actor->last_read = UINT64_MAX;
		note(actor, (struct event){.kind = GAP, .position = bus_stats().position});
		return;
	}
	if (!is_gap && !intact(message))
		FAIL("torn: actor %d got a damaged message at %" PRIu64, actor->number,
		     message->position);
	note(actor, (struct event){.kind = RECEIVED,
	                           .flags = message->flags & ~NUDGE_TOLD,
	                           .position = message->position,
	                           .sender = message->sender,
	                           .stamp = is_gap ? stamp_of_gap(message)
	                                           : *(const struct stamp *)message->data});
}

/* == Whole calls == */

void actor_join(struct actor *actor, int number, uint32_t latch, uint32_t flags)
{
	struct nudge_member_options options = {
		.size = sizeof options, .latch = latch, .flags = flags | NUDGE_MEMBER_TELLABLE};

	*actor = (struct actor){.number = number};
	MUST(nudge_join(bus, &options, &actor->me));
	note_joined(actor, flags);
}

void actor_leave(struct actor *actor)
{
	note_left(actor);
	nudge_leave(actor->me);
	nudge_batch_destroy(actor->batch);
	*actor = (struct actor){.number = actor->number};
}

void actor_subscribe(struct actor *actor, unsigned channel)
{
	uint64_t since;

	MUST(nudge_subscribe(actor->me, channel_names[channel], 0, &since));
	note_subscribed(actor, channel, since);
}

void actor_subscribe_to_all(struct actor *actor, const char *prefix)
{
	uint64_t since;

	MUST(nudge_subscribe(actor->me, prefix, NUDGE_PREFIX, &since));
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		note_subscribed(actor, channel, since);
}

void actor_unsubscribe(struct actor *actor, unsigned channel)
{
	MUST(nudge_unsubscribe(actor->me, channel_names[channel], 0));
	note_unsubscribed(actor, channel);
}

unsigned actor_read(struct actor *actor, unsigned most)
{
	struct nudge_message message;
	unsigned count = 0;

	for (; count < most && MUST(nudge_receive(actor->me, &message)); count++)
		note_received(actor, &message);
	return count;
}

int actor_publish(struct actor *actor, struct shape shape, int64_t timeout)
{
	int result;

	actor_compose(actor, shape);
	note_attempt(actor);
	result = publish_composed(actor, timeout);
	note_outcome(actor, result);
	return result;
}

int actor_prepare(struct actor *actor, struct shape shape, int64_t timeout)
{
	int result;

	actor_compose(actor, shape);
	note_preparation(actor, PERHAPS_PREPARED);
	result = nudge_prepare(actor->me, actor->batch, timeout);
	if (result != -EAGAIN)
		MUST(result);
	note_preparation(actor, result ? UNPREPARED : PREPARED);
	return result;
}
