/*
 * message.h: what is in a message, and the checks of each delivery.
 * A message is its stamp, repeated to fill plan.size bytes. So every contender's sender writes all
 * of it and every receiver reads all of it, even where the transport itself makes no copy.
 */
#ifndef BENCH_MESSAGE_H
#define BENCH_MESSAGE_H

#include <string.h>

#include "harness/fatal.h"
#include "transport.h"

#define MAX_MESSAGE 65536

/*
 * From its lowest bit, a stamp has its number, its channel and its sender. So a bare number is a
 * stamp of the first sender on the first channel.
 */
#define CHANNEL_SHIFT 40
#define SENDER_SHIFT 56
#define MAX_CHANNELS (1 << (SENDER_SHIFT - CHANNEL_SHIFT))

/* This bit is set in the last stamp of each sender on each channel. */
#define LAST_STAMP (UINT64_C(1) << 63)

static inline uint64_t stamp_make(uint64_t sender, uint64_t channel, uint64_t number)
{
	return sender << SENDER_SHIFT | channel << CHANNEL_SHIFT | number;
}

static inline int stamp_sender(uint64_t stamp)
{
	return (int)((stamp & ~LAST_STAMP) >> SENDER_SHIFT);
}

static inline int stamp_channel(uint64_t stamp)
{
	return (int)((stamp >> CHANNEL_SHIFT) % MAX_CHANNELS);
}

static inline void message_fill(void *payload, uint64_t stamp)
{
	uint64_t *words = payload;

	for (size_t i = 0, count = plan.size / sizeof stamp; i < count; i++)
		words[i] = stamp;
}

/* Check that a message is whole. Return: its stamp. */
static inline uint64_t message_check(const void *payload, size_t size)
{
	uint64_t stamp;

	if (size != plan.size)
		fatal("a message of %zu bytes arrived with %zu", plan.size, size);
	/* If each word equals the next, all are the same. */
	if (memcmp(payload, (const char *)payload + sizeof stamp, size - sizeof stamp) != 0)
		fatal("a message arrived damaged");
	memcpy(&stamp, payload, sizeof stamp);
	return stamp;
}

/* Check that @stamp was sent on the @channel that it arrived on. Return: @stamp. */
static inline uint64_t channel_check(uint64_t stamp, int channel)
{
	if (stamp_channel(stamp) != channel)
		fatal("a message of channel %d arrived on %d", stamp_channel(stamp), channel);
	return stamp;
}

/* Check that @stamp is the one @expected. Return: whether its sender will send more. */
static inline bool stamp_check(uint64_t stamp, uint64_t expected)
{
	if ((stamp & ~LAST_STAMP) != expected)
		fatal("message %#llx arrived in place of %#llx",
		      (unsigned long long)(stamp & ~LAST_STAMP), (unsigned long long)expected);
	return !(stamp & LAST_STAMP);
}

/*
 * As stamp_check(), for a @receiver of several senders or channels. @counts starts as zeros: one
 * for each sender on each channel that it hears.
 */
static inline bool stamp_count(uint64_t stamp, int receiver, uint64_t *counts)
{
	int sender = stamp_sender(stamp), channel = stamp_channel(stamp);
	int place = channel - first_channel(receiver);

	if (sender >= plan.senders || place < 0 || place >= channels_heard())
		fatal("message %#llx arrived at the wrong receiver", (unsigned long long)stamp);
	return stamp_check(stamp,
	                   stamp_make(sender, channel, ++counts[place * plan.senders + sender]));
}

#endif
