/* SPDX-License-Identifier: MIT */
/*
 * duties.h: what actors ask of each other by reasons, and whether it has been done.
 *
 * An actor sleeps with no timeout and acts only on the reasons that it is given. So if one is
 * lost, or its wake-up is, a duty stays undone for ever. Its reminders are put off, since they
 * would make up for a lost NUDGE_ROOM or NUDGE_ACKED.
 */
#ifndef DUTIES_H
#define DUTIES_H

#include "actor.h"
#include "ledger.h"

#define PING NUDGE_REASON(0)   /* copy `pings` to `pings_seen` */
#define RELOAD NUDGE_REASON(1) /* sent with a barrier: copy `version` to `version_seen` */
#define MARK NUDGE_REASON(2)   /* set `marked` */
#define WORK NUDGE_REASON(3)   /* look at `quota` */
#define QUIT NUDGE_REASON(4)

/*
 * A post is a place on the board: what others have asked of the actor with the same number, and
 * what it has done. When an actor is killed, its successor takes the post over.
 */
struct post {
	_Atomic nudge_id id;     /* 0 while it is no member */
	_Atomic int quota;       /* actions that it has yet to do */
	_Atomic bool awake;      /* it is not in sleep_until_woken() */
	_Atomic bool refused;    /* it waits for NUDGE_ROOM */
	_Atomic bool in_barrier; /* it waits for NUDGE_ACKED */
	_Atomic bool marked;
	_Atomic uint64_t pings;      /* counted before the send */
	_Atomic uint64_t pings_sent; /* the highest of those whose send has returned */
	_Atomic uint64_t pings_seen;
	_Atomic uint64_t version_seen;
	_Atomic uint64_t barrier_position; /* a barrier says that it has read up to here */
};

/* In shared memory. */
struct board {
	struct post posts[ACTORS];
	_Atomic uint64_t version; /* the state that barriers guard */
	_Atomic uint64_t started; /* a recent barrier's number, and in the low half its version */
	_Atomic uint64_t refusals, barriers;

	/* For a creator that is halted: what the others opened, and whether they made it. */
	_Atomic uint32_t members;
	_Atomic bool rival_created;
};

/*
 * How an actor sleeps: in nudge_wait(), in poll() on its fd, until that has an edge, or in
 * a set.
 */
enum waiting {
	IN_WAIT,
	IN_POLL,
	FOR_EDGE,
	IN_WAITSET
};

extern struct board *board;

/* Make the journals and the board. Call once, before any fork. */
void board_open(void);

/* Let others reach @actor, which has joined; and the reverse, after which it leaves. */
void take_post(struct actor *actor, enum waiting waiting);
void quit_post(struct actor *actor);

/* From now on it dispatches, and leaves it to the library to acknowledge barriers. */
void use_handlers(struct actor *actor);

/* From now on it is a worker of the ledger's queue. */
void serve_jobs(struct actor *actor);

/* Return: the reasons, at once; or once there are some. */
uint64_t take_reasons(struct actor *actor);
uint64_t sleep_until_woken(struct actor *actor);

/* Do the duties among @reasons, reading at most @most messages and doing as many jobs. */
void act_on(struct actor *actor, uint64_t reasons, unsigned most);

/*
 * Send PING, and start a barrier. Each is followed by what it does before and after the library's
 * call, for a scenario that steps through that call.
 */
void ping(int target);
uint64_t before_ping(int target);
void after_ping(int target, uint64_t count, int result);

void start_barrier(struct actor *actor);
void before_barrier(struct actor *actor);
void after_barrier_test(struct actor *actor, int late);

/* Given the @result of @actor's publish, have it wait for room if need be. */
void note_refusal(struct actor *actor, int result);

#endif
