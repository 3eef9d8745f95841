/*
 * transport.h: the one interface through which scenarios use libnudge and each of its peers.
 *
 * What travels is a stamp: a number that is never 0, by which a receiver checks the order. It goes
 * to everyone who hears its topic. A process is one endpoint: it sends on at most one topic and
 * hears at most one, so a transport keeps its state in static variables.
 *
 * A topic has one channel or more, and a stamp says on which it travels: see message.h. Stamps keep
 * their order within a channel.
 */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/scenario.h"

#define TOPICS 2 /* a round trip needs one for each direction */
#define NO_TOPIC (-1)

/* What a trial asks of its transport. */
struct plan {
	int senders;          /* on each topic */
	int receivers;        /* on each topic */
	int channels;         /* in each topic; 0 stands for 1 */
	bool one_reader_each; /* a receiver hears only the channel of its own index */
	size_t size;          /* of a message: a multiple of 8 */
	bool no_spin;         /* libnudge's receivers go to sleep at once */
	int variant;          /* the contender's, which transport_open() fills in */
};

struct endpoint {
	int sends_on; /* a topic, or NO_TOPIC */
	int sender;   /* its index among that topic's senders */
	int hears;    /* a topic, or NO_TOPIC */
	int receiver; /* its index among that topic's receivers */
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

/* Those of the current trial. */
extern struct plan plan;
extern const struct transport *transport;

/* A receiver hears this many channels in a row, from its first. */
static inline int channels_heard(void)
{
	return plan.one_reader_each ? 1 : plan.channels;
}

static inline int first_channel(int receiver)
{
	return plan.one_reader_each ? receiver : 0;
}

/* Set `plan`, and open the driver of @contender as `transport`. If false, @outcome says why. */
bool transport_open(const struct contender *contender, struct plan wanted, struct outcome *outcome);

/* These carry messages. */
extern const struct transport channel_transport, zeromq_transport, iceoryx_transport,
	aeron_transport;

/* As channel_transport, but in place of nudge_wait(): poll(), a wait set, or no wait at all. */
extern const struct transport fd_transport, waitset_transport, polling_transport;

/* These only wake one receiver, who then finds the latest stamp in shared memory. */
extern const struct transport reason_transport, raw_transport;

/* The variant of libnudge's transports is their latch. Those of the others: */
enum {
	ICEORYX_WAITSET,
	ICEORYX_POLLING
};

enum {
	RAW_FUTEX,
	RAW_EVENTFD,
	RAW_EVENTFD_POLL,
	RAW_PIPE,
	RAW_KILL,
	RAW_SIGNALFD,
	RAW_CACHE_LINE
};

#endif
