/* SPDX-License-Identifier: MIT */
/* members.c: join, leave and reap. */
#include "common.h"

#include <errno.h>

/* == Joining == */

static struct nudge_member *fillers[8];

/* The first join of a process also sets up libraries, which touches nothing shared. */
static void join_and_leave(void)
{
	call_join();
	nudge_leave(victim->me);
}

/* The same, but the slot is left without a FIFO. */
static void join_and_leave_on_futex(void)
{
	MUST(nudge_join(bus, NULL, &victim->me));
	nudge_leave(victim->me);
}

static void newcomer_enters(void)
{
	enter(NEWCOMER, 1 << HOT);
	say_hot();
}

static void newcomer_enters_during_barrier(void)
{
	newcomer_enters();
	waiter_starts_barrier();
}

/* == Leaving == */

static void leave_backlog_and_barrier(void)
{
	fill_until_refused();
	flood(bus_stats().queue_capacity);
	start_barrier(&actors[WAITER]);
}

/* == Reaping == */

/* It holds a slot, filter bits, a block, a backlog, a refused publisher and a barrier. */
static void make_corpse(void)
{
	spawn_prepared(one_hot, 1 << HOT);
	leave_backlog_and_barrier();
	let_others_act();
	kill_actor(CORPSE);
}

static void reap_and_take_slot(void)
{
	MUST(nudge_reap(bus, 0));
	enter(NEWCOMER, 1 << OTHER);
	say(OTHER, 0);
}

static void publish_to_newcomer(void)
{
	say(OTHER, 0);
}

static void fill_bus_around_corpse(void)
{
	spawn(CORPSE, 1 << HOT, NULL);
	for (size_t i = 0; nudge_join(bus, NULL, &fillers[i]) != -EUSERS; i++)
		EXPECT(fillers[i]);
	kill_actor(CORPSE);
}

static void remove_fillers(void)
{
	for (size_t i = 0; i < COUNT(fillers); i++)
		nudge_leave(fillers[i]);
}

#define JOIN .outsider = true, .call = call_join, .conclude = settle_in

const struct scenario member_scenarios[] = {
	{.name = "join",
         .costly = true,
         .buses = NAMED_TOO,
         .approach = join_and_leave,
         .meanwhile = newcomer_enters_during_barrier,
         JOIN},
	{.name = "join-making-fifo",
         .buses = NAMED_ONLY,
         .approach = join_and_leave_on_futex,
         .meanwhile = newcomer_enters,
         JOIN},
	{.name = "join-full-bus",
         .costly = true,
         .buses = NAMED_TOO,
         .arrange = fill_bus_around_corpse,
         .meanwhile = remove_fillers,
         JOIN},
	{.name = "leave",
         .buses = NAMED_TOO,
         .hears = 1 << HOT,
         .arrange = leave_backlog_and_barrier,
         .approach = announce_leaving,
         .call = call_leave,
         .meanwhile = reap_and_take_slot,
         .conclude = forget_member,
         .verify = publish_to_newcomer},
	{.name = "reap",
         .costly = true,
         .buses = NAMED_TOO,
         .arrange = make_corpse,
         .call = call_reap,
         .meanwhile = reap_and_take_slot,
         .conclude = expect_success,
         .verify = publish_to_newcomer},
	{0},
};
