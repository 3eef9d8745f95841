/* SPDX-License-Identifier: MIT */
/*
 * common.h: the moves that scenarios of several files share. scenario.h says when each is made.
 *
 * Only the library's call need be stepped through. So a plan_ function writes the journal before
 * it, a call_ function makes the call, and a note_ function writes the journal after it.
 */
#ifndef SCENARIOS_COMMON_H
#define SCENARIOS_COMMON_H

#include "stage.h"

extern const struct shape one_hot;     /* one message on HOT */
extern const struct shape large_batch; /* too large for one block */

/* == The victim == */

#define victim (&actors[VICTIM])

/* What its call returned, for the scenario's conclusion. */
extern int result;
extern uint64_t reasons;

void plan(struct shape shape);
void plan_one(void); /* on HOT */
void plan_flood(void);
void call_publish(void);
void call_commit(void);
void note_published(void);
void note_reclaimed(void); /* published, for which it must have reclaimed */
void note_refused(void);   /* or published: it may be either */

#define RECLAIM .approach = plan_flood, .call = call_publish, .conclude = note_reclaimed

void call_take(void);
void call_wait(void);
void act_on_reasons(void);
void call_receive(void);
void note_message(void); /* it reads no more, so whatever is left must raise NUDGE_CHANNEL again */

void call_join(void);
void settle_in(void); /* after the join: subscribe to HOT, and take a post */
void announce_leaving(void);
void call_leave(void);
void forget_member(void);
void call_reap(void);
void expect_success(void);

/* == The survivors == */

void say_hot(void);
void waiter_starts_barrier(void);

/* Start the SLEEPER, as a subscriber of HOT. */
void spawn_listener(void);

/* Start the CORPSE, which prepares a batch and does no more. */
void spawn_prepared(struct shape shape, unsigned hears);

/* The NEWCOMER subscribes to HOT; does so but stops short of parking; and takes that last step. */
void newcomer_subscribes(void);
void newcomer_begins_to_park(void);
void newcomer_parks(void);

/* The LAGGARD subscribes to HOT and reads nothing; and all who lag read at last. */
void laggard_subscribes(void);
void laggards_catch_up(void);

/* The next publish finds the log full, and its oldest entries owed to members that lag. */
void fill_log(void);

/* Publish more on HOT than backlog_limit, which only members that take gaps may be lagging on. */
void exceed_limit(void);

/* Have the WAITER publish on HOT until it is refused, and then wait for room. */
void fill_until_refused(void);

/* If the victim is dead, its block is then up for reuse while a reader may still need it. */
void reap_and_fill_blocks(void);

#endif
