/*
 * transport.h: the one interface through which scenarios use libnudge and each of its peers.
 * What travels is a stamp, which is never 0. A process is one endpoint: it sends on at most one
 * topic and hears at most one, so a transport keeps its state in static variables.
 */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "harness/contest.h"

#define TOPICS 2
#define NO_TOPIC (-1)

/* The shape of a trial. */
struct plan {
	int senders;   /* on each topic */
	int receivers; /* on each topic */
	size_t size;   /* of a message: a multiple of 8 */
	bool no_spin;
	int variant;
};

struct endpoint {
	int sends_on;
	int sender; /* its index among that topic's senders */
	int hears;
};

struct transport {
	/* In the parent. Return: NULL, or why the contender is skipped. */
	const char *(*open)(void);
	/* In each process. Once all have joined, nothing that is sent gets lost. */
	void (*join)(struct endpoint endpoint);
	/* Waits while a receiver is too far behind. */
	void (*send)(uint64_t stamp);
	/* Waits for the next stamp. */
	uint64_t (*receive)(void);
	void (*leave)(void);
};

extern struct plan plan;
extern const struct transport *transport;

/* Set `plan`, and open the driver of @contender as `transport`. If false, @outcome says why. */
bool transport_open(const struct contender *contender, struct plan shape, struct outcome *outcome);

/* These carry messages. */
extern const struct transport channel_transport, zeromq_transport, iceoryx_transport;

/* These only wake, one process at a time, and the stamp waits in a shared word. */
extern const struct transport reason_transport, raw_transport;

/* The variant of the two libnudge transports is their latch. Those of the others: */
enum {
	ICEORYX_WAITSET,
	ICEORYX_POLLING
};

enum {
	RAW_FUTEX,
	RAW_EVENTFD,
	RAW_PIPE,
	RAW_KILL,
	RAW_SIGNALFD,
	RAW_CACHE_LINE
};

/* A message repeats its stamp, so every sender writes all of it and every receiver reads it. */
static inline void payload_fill(void *payload, uint64_t stamp)
{
	uint64_t *words = payload;

	for (size_t i = 0, count = plan.size / sizeof stamp; i < count; i++)
		words[i] = stamp;
}

/* Return: the stamp, having checked that the message is whole. */
static inline uint64_t payload_check(const void *payload, size_t size)
{
	uint64_t stamp;

	if (size != plan.size)
		errx(EXIT_FAILURE, "a message of %zu bytes arrived with %zu", plan.size, size);
	if (memcmp(payload, (const char *)payload + sizeof stamp, size - sizeof stamp) != 0)
		errx(EXIT_FAILURE, "a message arrived damaged");
	memcpy(&stamp, payload, sizeof stamp);
	return stamp;
}

/* Set in the last stamp of a sender. */
#define LAST_STAMP (UINT64_C(1) << 63)

/* Checks that @stamp is the one @expected. Return: whether more will follow. */
static inline bool stamp_check(uint64_t stamp, uint64_t expected)
{
	if ((stamp & ~LAST_STAMP) != expected)
		errx(EXIT_FAILURE, "message %#llx arrived in place of %#llx",
		     (unsigned long long)(stamp & ~LAST_STAMP), (unsigned long long)expected);
	return !(stamp & LAST_STAMP);
}

#define MAX_MESSAGE 65536

#endif
