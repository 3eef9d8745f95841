/* SPDX-License-Identifier: MIT */
/* receive.c: receive, from the log and from a backlog, parking, and subscribing. */
#include "common.h"

#include <limits.h>

#include "checker.h"
#include "inside.h"

/* == Receiving == */

static void send_three(void)
{
	say(HOT, 0);
	say(FLOOD, 0);
	say(HOT, 100);
}

static void send_three_and_wrap(void)
{
	send_three();
	flood(bus_stats().queue_capacity + 1);
}

static void send_large_and_wrap(void)
{
	EXPECT(actor_publish(&actors[AUTHOR], large_batch, 0) == 0);
	flood(bus_stats().queue_capacity + 1);
}

static void read_one(void)
{
	call_take();
	EXPECT(actor_read(victim, 1) == 1);
}

static void call_receive_and_wait(void)
{
	call_receive();
	if (result == 0)
		call_wait();
}

static void note_message_and_act(void)
{
	note_message();
	act_on_reasons();
}

/* It then stays active at the log's end, and parks only to sleep. */
static void read_one_busily(void)
{
	make_busy(victim->me);
	read_one();
	EXPECT(will_defer_parking(victim->me));
}

static void fall_behind_and_wrap(void)
{
	fill_until_refused();
	flood(bus_stats().queue_capacity + 1);
}

/* Another reason waits, and more keeps coming: so the next receive is the early 0. */
static void read_until_turn_ends(void)
{
	call_take();
	MUST(nudge_send(bus, nudge_self(victim->me), MARK));
	do
		EXPECT(actor_publish(victim,
		                     (struct shape){
					     .parts = 1, .channels = {HOT}, .padding = MAX_PADDING},
		                     0) == 0);
	while (!turn_will_end(victim->me) && actor_read(victim, 1) == 1);
}

static void expect_early_zero(void)
{
	EXPECT(result == 0);
}

/* == Acknowledging once the earlier messages are read == */

static void say_and_start_barrier(void)
{
	say_hot();
	waiter_starts_barrier();
	let_others_act();
}

static void handle_reload(void)
{
	use_handlers(victim);
}

static void call_dispatch_and_read(void)
{
	act_on(victim, take_reasons(victim), UINT_MAX);
}

static void expect_barrier_to_wait_for_reading(void)
{
	let_others_act();
	if (board->posts[VICTIM].id && !board->posts[WAITER].in_barrier)
		EXPECT(!undelivered(VICTIM));
}

/* == Subscribing == */

static uint64_t since;

static void call_subscribe(void)
{
	result = nudge_subscribe(victim->me, channel_names[HOT], 0, &since);
}

static void note_subscription(void)
{
	MUST(result);
	note_subscribed(victim, HOT, since);
}

static void plan_unsubscribe(void)
{
	note_unsubscribed(victim, OTHER);
}

static void call_unsubscribe(void)
{
	result = nudge_unsubscribe(victim->me, channel_names[OTHER], 0);
}

static void say_both(void)
{
	say(OTHER, 0);
	say(HOT, 0);
}

#define RECEIVE                                                                                    \
	.hears = 1 << HOT, .approach = call_take, .call = call_receive, .conclude = note_message

const struct scenario receive_scenarios[] = {
	{.name = "receive", .arrange = send_three, .meanwhile = say_hot, RECEIVE},
	{.name = "receive-backlog", .arrange = send_three_and_wrap, .meanwhile = say_hot, RECEIVE},
	{.name = "receive-fragments", .arrange = send_large_and_wrap, RECEIVE},
	{.name = "receive-dropping",
         .flags = NUDGE_MEMBER_DROP,
         .arrange = send_three,
         .meanwhile = say_hot,
         RECEIVE},
	{.name = "receive-backlog-while-dropped",
         .flags = NUDGE_MEMBER_DROP,
         .arrange = send_three_and_wrap,
         .meanwhile = exceed_limit,
         RECEIVE},
	{.name = "receive-gap",
         .flags = NUDGE_MEMBER_DROP,
         .arrange = exceed_limit,
         .meanwhile = say_hot,
         RECEIVE},
	{.name = "receive-making-room", .low_limit = true, .arrange = fill_until_refused, RECEIVE},
	{.name = "receive-backlog-making-room", .arrange = fall_behind_and_wrap, RECEIVE},
	{.name = "receive-last-and-wait",
         .hears = 1 << HOT,
         .arrange = say_hot,
         .approach = read_one,
         .call = call_receive_and_wait,
         .meanwhile = say_hot,
         .conclude = note_message_and_act},
	{.name = "receive-unparked-and-wait",
         .hears = 1 << HOT,
         .on_futex = true,
         .arrange = say_hot,
         .approach = read_one_busily,
         .call = call_receive_and_wait,
         .meanwhile = say_hot,
         .conclude = note_message_and_act},
	{.name = "receive-early-zero",
         .hears = 1 << HOT,
         .approach = read_until_turn_ends,
         .call = call_receive,
         .conclude = expect_early_zero},
	{.name = "receive-deferred-ack",
         .hears = 1 << HOT,
         .arrange = say_and_start_barrier,
         .approach = handle_reload,
         .call = call_dispatch_and_read,
         .meanwhile = expect_barrier_to_wait_for_reading},
	{.name = "subscribe",
         .arrange = say_hot,
         .call = call_subscribe,
         .meanwhile = say_hot,
         .conclude = note_subscription},
	{.name = "unsubscribe",
         .hears = 1 << HOT | 1 << OTHER,
         .arrange = say_both,
         .approach = plan_unsubscribe,
         .call = call_unsubscribe,
         .meanwhile = say_both,
         .conclude = expect_success},
	{0},
};
