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

/* This bit is set in the last stamp of each sender. */
#define LAST_STAMP (UINT64_C(1) << 63)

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

/* Check that @stamp is the one @expected. Return: whether its sender will send more. */
static inline bool stamp_check(uint64_t stamp, uint64_t expected)
{
	if ((stamp & ~LAST_STAMP) != expected)
		fatal("message %#llx arrived in place of %#llx",
		      (unsigned long long)(stamp & ~LAST_STAMP), (unsigned long long)expected);
	return !(stamp & LAST_STAMP);
}

#endif
