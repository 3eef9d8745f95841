/* SPDX-License-Identifier: MIT */
/*
 * actor.h: a member that leaves evidence of what it does, for checker.h to judge.
 *
 * Every message carries a stamp from which all its bytes follow, and every reader keeps a journal
 * in shared memory. The evidence holds wherever an actor is killed, and its successor carries on
 * under the same number.
 */
#ifndef ACTOR_H
#define ACTOR_H

#include <stdatomic.h>
#include <stdbool.h>

#include <nudge.h>

#include "support/expect.h"
#include "support/units.h"
#include "test_bus.h"

#define ACTORS 16
#define WITNESS 0 /* the actor that hears every channel and is never killed */
#define CHANNELS 8
#define TOLD_CHANNEL                                                                               \
	(CHANNELS - 1) /* one message on it is not published, but told to the witness */
#define MAX_PARTS 4    /* messages in a batch */
#define MAX_PADDING 6000
#define JOURNAL_SIZE 65536 /* events */
#define MEMBERSHIPS 64     /* the most recent, which a journal keeps */

/*
 * The start of each payload. An author numbers its batches, and says in each what had become of the
 * earlier ones. So the checker can tell a lost batch from a refused or interrupted one.
 */
struct stamp {
	uint32_t serial;   /* of the batch: rises with each attempt by its author */
	uint32_t accepted; /* the author's latest earlier batch that must have been published */
	uint32_t possible; /* the latest that may have been */
	uint8_t author;
	uint8_t channel;
	uint8_t part;
	uint8_t parts;
};

struct payload {
	struct stamp stamp;
	uint8_t padding[MAX_PADDING];
};

enum event_kind {
	JOINED,
	LEFT,
	SUBSCRIBED,
	UNSUBSCRIBED,
	RECEIVED, /* a message, or a gap on one channel */
	GAP       /* on every channel, for a member that drops */
};

struct event {
	enum event_kind kind;
	uint32_t flags;    /* the member's or the message's */
	uint64_t position; /* of the message or subscription; for a gap, the bus's at the time */
	nudge_id sender;
	struct stamp stamp; /* of a subscription or a gap, only the channel */
};

/* What a reaper may find, if the actor dies now. */
enum preparation {
	UNPREPARED,
	PERHAPS_PREPARED, /* inside nudge_prepare() or nudge_abort() */
	PREPARED          /* until nudge_commit() returns */
};

/* An actor's time from one join until it leaves or is killed. */
struct membership {
	_Atomic nudge_id id;
	_Atomic bool over; /* it has been killed, or has begun to leave */
	_Atomic enum preparation state;
	_Atomic uint32_t serial, channels; /* of the batch; a bit for each channel */
};

/* An actor's shared record, which it alone writes while it lives. */
struct journal {
	_Atomic uint32_t serial, accepted, possible; /* as in the next stamp */
	_Atomic uint64_t length, membership_count;
	struct membership memberships[MEMBERSHIPS]; /* a ring */
	struct event events[JOURNAL_SIZE];          /* a ring */
};

/* What a batch is to look like. */
struct shape {
	unsigned parts;
	uint8_t channels[MAX_PARTS];
	unsigned padding; /* bytes after each stamp */
};

struct actor {
	struct nudge_member *me;
	uint64_t last_read; /* the position of its latest message; for a dropper's gap, none */
	int number;
	unsigned subscribed;      /* a bit for each channel */
	uint32_t possible_before; /* what a refusal restores */
	int fd;                   /* that it polls */

	/* The latest batch that it composed, and that batch's last message. */
	struct nudge_batch *batch;
	size_t size;
	uint64_t tag;
	unsigned channels; /* a bit for each in the batch */
	struct payload payload;

	/* For duties.h: how it sleeps, and the barrier that it waits for. */
	bool dispatches;
	int edges; /* the epoll set in which it polls `fd` edge-triggered, or -1 */
	struct nudge_waitset *waitset;
	uint64_t handled; /* by its handler, since it last looked */
	uint64_t barrier;
	uint64_t version;          /* that the barrier announces */
	uint64_t barrier_position; /* the messages before this were published before the barrier */
	nudge_id bound[ACTORS]; /* who was there when the barrier started, and so must act on it */
};

extern struct journal *journals;
extern const char *const channel_names[CHANNELS];

/* Each of these makes the library's call of that name, and notes it in the journal. */
void actor_join(struct actor *actor, int number, uint32_t latch, uint32_t flags);
void actor_leave(struct actor *actor);
void actor_subscribe(struct actor *actor, unsigned channel);
void actor_subscribe_to_all(struct actor *actor, const char *prefix);
void actor_unsubscribe(struct actor *actor, unsigned channel);

/* Receive and note up to @most messages. Return: how many there were. */
unsigned actor_read(struct actor *actor, unsigned most);

/* Compose and publish. Return: as nudge_publish_batch(), whose only error may be -EAGAIN. */
int actor_publish(struct actor *actor, struct shape shape, int64_t timeout);

/* Compose and prepare. Return: as nudge_prepare(), whose only error may be -EAGAIN. */
int actor_prepare(struct actor *actor, struct shape shape, int64_t timeout);

/* What those do before and after the library's call, for a scenario that steps through it. */
void actor_compose(struct actor *actor, struct shape shape);
int publish_composed(struct actor *actor, int64_t timeout);
void note_attempt(struct actor *actor);
void note_outcome(struct actor *actor, int result);
void note_preparation(struct actor *actor, enum preparation state);
void note_joined(struct actor *actor, uint32_t flags);
void note_left(struct actor *actor);
void note_subscribed(struct actor *actor, unsigned channel, uint64_t since);
void note_unsubscribed(struct actor *actor, unsigned channel);
void note_received(struct actor *actor, const struct nudge_message *message);

/* For whoever has killed actor @number, before the journals are next checked. */
void note_killed(int number);

#endif
