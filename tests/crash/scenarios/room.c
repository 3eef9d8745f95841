/* SPDX-License-Identifier: MIT */
/* room.c: a publisher is refused, and must be told when there is room. */
#include "common.h"

#include <errno.h>

static void laggard_falls_behind(void)
{
	laggard_subscribes();
	fill_until_refused();
}

static void waiter_publishes(void)
{
	struct shape shape = {.parts = 1, .channels = {FLOOD}};

	enter(WAITER, 0);
	note_refusal(&actors[WAITER], actor_publish(&actors[WAITER], shape, 0));
}

/* A dead victim may have left the pool's one block unfit for the next saver. */
static void expect_waiter_told(void)
{
	EXPECT(!board->posts[WAITER].refused || !board->posts[VICTIM].id);
}

/* The reader of @first gets the whole pool, so that of @second cannot be moved. */
static void jam_log(enum channel first, enum channel second)
{
	struct shape shape = {.parts = 1, .channels = {FLOOD}};
	int outcome = 0;

	lagging = true;
	enter(LAGGARD, 1 << OTHER);
	say(first, 0);
	flood(bus_stats().queue_capacity);
	say(second, 0);
	enter(WAITER, 0);
	for (int count = 0; outcome == 0; count++) {
		EXPECT(count < 1000);
		outcome = actor_publish(&actors[WAITER], shape, 0);
		if (count % 64 == 0)
			let_others_act();
	}
	note_refusal(&actors[WAITER], outcome);
}

static void victim_holds_log(void)
{
	jam_log(OTHER, HOT);
}

static void victim_holds_pool(void)
{
	jam_log(HOT, OTHER);
}

static void read_backlog(void)
{
	EXPECT(actor_read(victim, 1) == 1);
}

/* Before the victim reads on, which would send NUDGE_ROOM for another cause. */
static void expect_waiter_told_already(void)
{
	let_others_act();
	EXPECT(!board->posts[WAITER].refused);
}

static void plan_to_wait(void)
{
	plan_one();
	note_refusal(victim, -EAGAIN);
}

static void call_publish_wait(void)
{
	result = publish_composed(victim, NUDGE_FOREVER);
}

const struct scenario room_scenarios[] = {
	{.name = "room-from-evacuation",
         .one_backlog_block = true,
         .arrange = fill_log,
         .meanwhile = waiter_publishes,
         .verify = expect_waiter_told,
         RECLAIM},
	{.name = "room-refused",
         .low_limit = true,
         .arrange = laggard_falls_behind,
         .approach = plan_one,
         .call = call_publish,
         .meanwhile = laggards_catch_up,
         .conclude = note_refused},
	{.name = "room-from-reader",
         .one_backlog_block = true,
         .hears = 1 << HOT,
         .arrange = victim_holds_log,
         .approach = call_take,
         .call = call_receive,
         .conclude = note_message,
         .verify = expect_waiter_told},
	{.name = "room-from-backlog",
         .one_backlog_block = true,
         .hears = 1 << HOT,
         .arrange = victim_holds_pool,
         .approach = read_backlog,
         .call = call_take,
         .meanwhile = expect_waiter_told_already,
         .conclude = act_on_reasons},
	{.name = "room-wait",
         .arrange = laggard_falls_behind,
         .approach = plan_to_wait,
         .call = call_publish_wait,
         .meanwhile = laggards_catch_up,
         .conclude = note_refused},
	{0},
};
