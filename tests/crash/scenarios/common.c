/* SPDX-License-Identifier: MIT */
/* common.c: the moves that scenarios of several files share. */
#include "common.h"

#include <limits.h>

#include "inside.h"
#include "support/children.h"

int result;
uint64_t reasons;

const struct shape one_hot = {.parts = 1, .channels = {HOT}};
const struct shape large_batch = {.parts = 3, .channels = {HOT, HOT, HOT}, .padding = MAX_PADDING};

/* == The victim: publishing == */

void plan(struct shape shape)
{
	actor_compose(victim, shape);
	note_attempt(victim);
}

void plan_one(void)
{
	plan(one_hot);
}

void plan_flood(void)
{
	plan((struct shape){.parts = 1, .channels = {FLOOD}});
}

void call_publish(void)
{
	result = publish_composed(victim, 0);
}

void call_commit(void)
{
	result = nudge_commit(victim->me);
}

void note_published(void)
{
	note_outcome(victim, MUST(result));
}

void note_reclaimed(void)
{
	note_published();
	EXPECT(log_was_reclaimed(bus));
}

void note_refused(void)
{
	note_outcome(victim, result);
	note_refusal(victim, result);
}

/* == The victim: taking and receiving == */

void call_take(void)
{
	reasons = nudge_take(victim->me);
}

void call_wait(void)
{
	reasons = sleep_until_woken(victim);
}

void act_on_reasons(void)
{
	act_on(victim, reasons, UINT_MAX);
}

static struct nudge_message message;

void call_receive(void)
{
	result = nudge_receive(victim->me, &message);
}

void note_message(void)
{
	if (MUST(result))
		note_received(victim, &message);
}

/* == The victim: joining, leaving and reaping == */

void call_join(void)
{
	struct nudge_member_options options = {
		.size = sizeof options, .latch = manner->latch, .flags = NUDGE_MEMBER_NO_SPIN};

	result = nudge_join(bus, &options, &victim->me);
}

void settle_in(void)
{
	MUST(result);
	note_joined(victim, 0);
	actor_subscribe(victim, HOT);
	take_post(victim, manner->waiting);
}

void announce_leaving(void)
{
	note_left(victim);
	board->posts[VICTIM].id = 0;
}

void call_leave(void)
{
	nudge_leave(victim->me);
}

void forget_member(void)
{
	victim->me = NULL;
}

void call_reap(void)
{
	result = nudge_reap(bus, 0);
}

void expect_success(void)
{
	MUST(result);
}

/* == The survivors == */

void say_hot(void)
{
	say(HOT, 0);
}

void spawn_listener(void)
{
	spawn(SLEEPER, 1 << HOT, NULL);
}

void newcomer_subscribes(void)
{
	enter(NEWCOMER, 1 << HOT);
}

void newcomer_begins_to_park(void)
{
	newcomer_subscribes();
	undo_parking(actors[NEWCOMER].me);
}

void newcomer_parks(void)
{
	finish_parking(actors[NEWCOMER].me);
}

void laggard_subscribes(void)
{
	lagging = true;
	enter(LAGGARD, 1 << HOT);
}

void laggards_catch_up(void)
{
	lagging = false;
	let_others_act();
}

void fill_log(void)
{
	laggard_subscribes();
	enter(DROPPER, 1 << OTHER);
	say(HOT, 0);
	say(OTHER, 0);
	say(HOT, 40);
	flood(log_room(bus) - bus_stats().position - 1);
	say(HOT, 0);
	let_others_act();
	EXPECT(!log_was_reclaimed(bus));
}

void reap_and_fill_blocks(void)
{
	MUST(nudge_reap(bus, 0));
	for (int i = 0; i < 5; i++) {
		say(FLOOD, MAX_PADDING);
		let_others_act();
	}
}

void exceed_limit(void)
{
	for (uint32_t sent = 0; sent < stage_options().backlog_limit + 2 * MAX_PADDING;
	     sent += MAX_PADDING) {
		say(HOT, MAX_PADDING);
		let_others_act();
	}
}

void fill_until_refused(void)
{
	struct shape bulky = {.parts = 1, .channels = {HOT}, .padding = 2000};
	int outcome = 0;

	enter(WAITER, 0);
	for (int count = 0; outcome == 0; count++) {
		EXPECT(count < 100);
		outcome = actor_publish(&actors[WAITER], bulky, 0);
		let_others_act();
	}
	note_refusal(&actors[WAITER], outcome);
}

void waiter_starts_barrier(void)
{
	if (!actors[WAITER].me)
		enter(WAITER, 0);
	start_barrier(&actors[WAITER]);
}

static struct shape doomed;

static void prepare_and_hang(void)
{
	MUST(actor_prepare(&actors[CORPSE], doomed, 0));
	idle_until_killed();
}

void spawn_prepared(struct shape shape, unsigned hears)
{
	doomed = shape;
	spawn(CORPSE, hears, prepare_and_hang);
}
