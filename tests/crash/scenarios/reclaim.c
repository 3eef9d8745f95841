/* SPDX-License-Identifier: MIT */
/* reclaim.c: a publish that must first free the log's oldest entries, or its blocks. */
#include "common.h"

#include "inside.h"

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
	{.name = "reclaim-under-parker",
         .low_limit = true,
         .arrange = fill_log_past_parker,
         .approach = plan_one,
         .meanwhile = parker_subscribes,
         .call = call_publish,
         .conclude = note_refused},
	{0},
};
