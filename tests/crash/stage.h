/* SPDX-License-Identifier: MIT */
/*
 * stage.h: the bus of a trial and the actors on it, each of which has a role.
 *
 * Nothing here is timed. The actors in other processes run until the kernel says that they sleep,
 * those of this process act only when their fd is readable, and then nobody may have anything left
 * to do.
 */
#ifndef STAGE_H
#define STAGE_H

#include <sys/types.h>

#include "scenario.h"

enum role {
	/* These live in the trial's own process, like the witness. */
	AUTHOR = WITNESS + 1, /* is never refused */
	WAITER,               /* waits for room or a barrier */
	LAGGARD,              /* reads nothing while `lagging` */
	DROPPER,              /* likewise, and takes gaps */
	NEWCOMER,             /* joins while the victim is halted */
	/* These have a process each. */
	VICTIM,  /* makes the call that is stepped through */
	SLEEPER, /* is there to be woken */
	CORPSE,  /* is killed beforehand, to be reaped */
	ROLES
};

enum channel {
	HOT,   /* the one that the scenario is about */
	OTHER, /* a second one for it */
	FLOOD, /* only the witness hears it */
};

extern struct actor actors[ROLES];
extern const struct scenario *scenario;
extern const struct manner *manner;
extern bool lagging;

/* == For scenarios == */

struct nudge_bus_options stage_options(void);

/* Have an actor of this process join, and subscribe to each channel in @hears. */
void enter(enum role role, unsigned hears);

/* Start a process that joins, runs @first if that is not NULL, and does its duties. */
void spawn(enum role role, unsigned hears, void (*first)(void));

/* End such a process, by sending it QUIT or by killing it. Nobody reaps it yet. */
void dismiss(enum role role);
void kill_actor(enum role role);
bool was_killed(enum role role);

/* Start a process that joins, runs @first and makes @call. Kill it as soon as @is_time says. */
void kill_actor_in_call(enum role role, void (*first)(void), void (*call)(void),
                        bool (*is_time)(void));

/* Have the author publish one message. */
void say(enum channel channel, unsigned padding);

/* Publish on FLOOD until @batches have gone by. */
void flood(uint64_t batches);

/* Let everybody who is not stopped or lagging do what they have been woken for. */
void let_others_act(void);

/* == For trial.c == */

/* Open `bus`, with the witness and the author on it. */
void stage_open(void);

/* Have everybody leave, and fail if anything is left of them. */
void stage_close(void);

/* In the process of a role: get a handle, if the bus is named; join; and serve until QUIT. */
void open_own_handle(void);
void join_in_manner(enum role role, uint32_t flags, unsigned hears);
_Noreturn void do_duties(enum role role);

/* From now on @process plays @role, and is waited for like any that spawn() started. */
void admit(enum role role, pid_t process);

/* Wait until the process of @role, if it has one, sleeps or has ended. Return: had it to wait? */
bool await_rest(enum role role);

/* Has any process been dismissed or killed? */
bool anyone_has_ended(void);

/* Call nudge_reap(). Every process that was killed must be found dead, and no other. */
void reap_the_killed(void);

/* Let the others act. Then fail if @left_to_do, from checker.h, finds anything for one of them. */
void expect_none(const char *(*left_to_do)(int actor), const char *when);

#endif
