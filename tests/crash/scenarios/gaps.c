/* SPDX-License-Identifier: MIT */
/*
 * gaps.c: the gaps for a batch that dies prepared, and each call that makes them.
 * The checker judges the outcome: see gap_checker.h.
 */
#include "common.h"

#include "checker.h"
#include "inputs.h"
#include "inside.h"

#define PATROL_INTERVAL 100 /* milliseconds */

static const struct shape mixed_batch = {.parts = 3, .channels = {OTHER, HOT, OTHER}};

/* == The member that dies == */

static void die_prepared(void)
{
	spawn_listener();
	spawn_prepared(mixed_batch, 0);
	kill_actor(CORPSE);
}

static void die_with_large_batch(void)
{
	spawn_prepared(large_batch, 0);
	kill_actor(CORPSE);
}

/* Only the entries that are kept for prepared batches are free, and a laggard holds the rest. */
static void die_beside_full_log(void)
{
	lagging = true;
	enter(LAGGARD, 1 << HOT);
	spawn_prepared(mixed_batch, 0);
	say_hot();
	flood(log_room(bus) - 1);
	EXPECT(!log_was_reclaimed(bus));
	kill_actor(CORPSE);
}

static void die_before_next_patrol(void)
{
	die_prepared();
	advance_clock(PATROL_INTERVAL);
}

static void prepare_to_commit(void)
{
	MUST(actor_prepare(&actors[CORPSE], mixed_batch, 0));
	note_attempt(&actors[CORPSE]);
}

static void commit(void)
{
	nudge_commit(actors[CORPSE].me);
}

static bool log_has_grown(void)
{
	return bus_stats().position > 0;
}

static void die_after_append(void)
{
	spawn_listener();
	kill_actor_in_call(CORPSE, prepare_to_commit, commit, log_has_grown);
}

/* == The victim == */

static void plan_commit(void)
{
	MUST(actor_prepare(victim, mixed_batch, 0));
	note_attempt(victim);
}

static void plan_to_leave_prepared(void)
{
	MUST(actor_prepare(victim, mixed_batch, 0));
	announce_leaving();
}

/* == The survivors == */

/* It must not be given the blocks that the gaps are still to be made in. */
static void publish_large(void)
{
	EXPECT(actor_publish(&actors[AUTHOR],
	                     (struct shape){.parts = 3,
	                                    .channels = {FLOOD, FLOOD, FLOOD},
	                                    .padding = MAX_PADDING},
	                     0) == 0);
}

static void expect_sleeper_told(void)
{
	let_others_act();
	EXPECT(!unfinished(WITNESS) && !unfinished(SLEEPER));
}

/* With no nudge_reap(), and nothing published that would wake the sleeper. */
static void publish_after_interval(void)
{
	advance_clock(PATROL_INTERVAL);
	say(FLOOD, 0);
	if (was_killed(VICTIM))
		expect_sleeper_told();
}

static void join_at_once(void)
{
	enter(NEWCOMER, 0);
	if (was_killed(VICTIM))
		expect_sleeper_told();
}

/* A patrol is asked for, and the victim's will find that nobody is prepared any more. */
static void prepare_and_abort(void)
{
	spawn_listener();
	MUST(actor_prepare(&actors[AUTHOR], mixed_batch, 0));
	nudge_abort(actors[AUTHOR].me);
	note_preparation(&actors[AUTHOR], UNPREPARED);
	advance_clock(PATROL_INTERVAL);
}

/* The second patrol has the victim's own tick, as it would if it had read the clock and stopped. */
static void prepare_between_two_patrols(void)
{
	spawn_prepared(mixed_batch, 0);
	advance_clock(PATROL_INTERVAL);
	say(FLOOD, 0);
	advance_clock(-PATROL_INTERVAL);
	say(FLOOD, 0);
}

static void expect_patrol_to_find_death(void)
{
	kill_actor(CORPSE);
	advance_clock(2 * PATROL_INTERVAL);
	say(FLOOD, 0);
	EXPECT_EQ(nudge_reap(bus, 0), 0);
}

#define REAP .call = call_reap, .conclude = expect_success

const struct scenario gap_scenarios[] = {
	{.name = "gap-by-reap", .arrange = die_prepared, REAP},
	{.name = "gap-by-two-reapers",
         .arrange = die_prepared,
         .meanwhile = reap_and_fill_blocks,
         REAP},
	{.name = "gap-large",
         .costly = true,
         .arrange = die_with_large_batch,
         .meanwhile = publish_large,
         REAP},
	{.name = "gap-into-full-log", .costly = true, .arrange = die_beside_full_log, REAP},
	{.name = "gap-not-after-append", .arrange = die_after_append, REAP},
	{.name = "gap-by-join",
         .costly = true,
         .outsider = true,
         .arrange = die_prepared,
         .call = call_join,
         .meanwhile = join_at_once,
         .conclude = settle_in},
	{.name = "gap-by-publish",
         .arrange = die_before_next_patrol,
         .approach = plan_flood,
         .call = call_publish,
         .meanwhile = publish_after_interval,
         .conclude = note_published},
	{.name = "gap-by-receive",
         .costly = true,
         .arrange = die_before_next_patrol,
         .call = call_receive,
         .meanwhile = publish_after_interval,
         .conclude = note_message},
	{.name = "gap-after-slow-patrol",
         .arrange = prepare_and_abort,
         .call = call_receive,
         .meanwhile = prepare_between_two_patrols,
         .conclude = note_message,
         .verify = expect_patrol_to_find_death},
	{.name = "gap-by-leaving",
         .arrange = spawn_listener,
         .approach = plan_to_leave_prepared,
         .call = call_leave,
         .conclude = forget_member},
	{.name = "gap-or-commit",
         .arrange = spawn_listener,
         .approach = plan_commit,
         .call = call_commit,
         .meanwhile = publish_after_interval,
         .conclude = note_published},
	{0},
};
