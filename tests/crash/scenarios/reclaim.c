/* SPDX-License-Identifier: MIT */
/* reclaim.c: a publish that must first free the log's oldest entries or blocks, or drop. */
#include "common.h"

#include "inside.h"
#include "support/units.h"

/* As fill_log(), but it is the blocks that run out. */
static void fill_blocks(void)
{
	laggard_subscribes();
	say(HOT, 0);
	for (int i = 0; i < 3; i++) {
		say(FLOOD, MAX_PADDING);
		let_others_act();
	}
	quit_post(&actors[AUTHOR]);
	enter(AUTHOR, 0);
	EXPECT(!log_was_reclaimed(bus));
}

/* Two members lag on one batch that takes two blocks, and the next publish has to save it. */
static void fill_log_behind_large_batch(void)
{
	laggard_subscribes();
	enter(DROPPER, 1 << HOT);
	EXPECT(actor_publish(&actors[AUTHOR], large_batch, 0) == 0);
	flood(log_room(bus) - bus_stats().position);
	EXPECT(!log_was_reclaimed(bus));
}

static void say_flood(void)
{
	say(FLOOD, 0);
}

/* A saver that another has overtaken takes its copy back, unless it is killed first. */
static void expect_one_copy(void)
{
	if (board->posts[VICTIM].id)
		EXPECT(bus_stats().backlog_used == 32 * KIB);
}

/* The DROPPER is owed its limit, part of it in the backlog, so the next publish to it drops. */
static void bring_dropper_to_limit(void)
{
	struct nudge_member_info info = {.size = sizeof info};

	lagging = true;
	enter(DROPPER, 1 << HOT);
	while (info.backlog < stage_options().backlog_limit) {
		say(HOT, MAX_PADDING);
		let_others_act();
		MUST(nudge_describe(bus, nudge_self(actors[DROPPER].me), &info));
	}
	EXPECT(bus_stats().backlog_used);
}

static void replace_laggard(void)
{
	quit_post(&actors[LAGGARD]);
	enter(LAGGARD, 1 << HOT);
	say_hot();
}

static void fill_log_past_parker(void)
{
	newcomer_begins_to_park();
	flood(log_room(bus));
}

/* Its filter now matches the whole log, of which it is owed nothing. */
static void parker_subscribes(void)
{
	newcomer_parks();
	actor_subscribe(&actors[NEWCOMER], FLOOD);
}

const struct scenario reclaim_scenarios[] = {
	{.name = "reclaim", .arrange = fill_log, .meanwhile = say_hot, RECLAIM},
	{.name = "reclaim-under-reader",
         .arrange = fill_log,
         .meanwhile = laggards_catch_up,
         RECLAIM},
	{.name = "reclaim-under-leaver",
         .arrange = fill_log,
         .meanwhile = replace_laggard,
         RECLAIM},
	{.name = "reclaim-blocks", .arrange = fill_blocks, .meanwhile = say_hot, RECLAIM},
	{.name = "reclaim-large-for-two",
         .arrange = fill_log_behind_large_batch,
         .meanwhile = say_flood,
         .verify = expect_one_copy,
         RECLAIM},
	{.name = "reclaim-large-under-readers",
         .arrange = fill_log_behind_large_batch,
         .meanwhile = laggards_catch_up,
         RECLAIM},
	{.name = "drop",
         .arrange = bring_dropper_to_limit,
         .approach = plan_one,
         .call = call_publish,
         .meanwhile = laggards_catch_up,
         .conclude = note_published},
	{.name = "reclaim-under-parker",
         .low_limit = true,
         .arrange = fill_log_past_parker,
         .approach = plan_one,
         .meanwhile = parker_subscribes,
         .call = call_publish,
         .conclude = note_refused},
	{0},
};
