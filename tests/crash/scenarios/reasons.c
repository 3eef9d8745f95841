/* SPDX-License-Identifier: MIT */
/* reasons.c: send, take, wait, the barrier and the reminder. */
#include "common.h"

#include "inputs.h"
#include "support/edges.h"
#include "support/fds.h"
#include "support/reminders.h"

/* == Sending == */

static uint64_t ping_count;
static nudge_id target;

static void spawn_sleeper(void)
{
	spawn(SLEEPER, 0, NULL);
}

static void aim_at_sleeper(void)
{
	ping_count = before_ping(SLEEPER);
	target = board->posts[SLEEPER].id;
}

static void call_send(void)
{
	result = nudge_send(bus, target, PING | MARK);
}

/* Its next send finds the sleeper's FIFO open already. */
static void send_once_before(void)
{
	ping(SLEEPER);
	aim_at_sleeper();
}

/* It must give up its spare fd to open the sleeper's FIFO. */
static void aim_at_fd_limit(void)
{
	need_fds(64);
	use_up_fds();
	aim_at_sleeper();
}

static void call_broadcast(void)
{
	result = nudge_broadcast(bus, PING | MARK);
}

static void note_send(void)
{
	after_ping(SLEEPER, ping_count, result);
}

/* The same reason as the victim's, so that it may be pending already. */
static void ping_sleeper(void)
{
	ping(SLEEPER);
}

static void replace_sleeper(void)
{
	dismiss(SLEEPER);
	spawn_sleeper();
}

static void expect_successor_unmarked(void)
{
	EXPECT(!board->posts[SLEEPER].marked);
}

/* == Taking == */

static void mark_victim(void)
{
	MUST(nudge_send(bus, board->posts[VICTIM].id, MARK));
}

/* If it is dead, its slot's next owner must be as easy to wake. */
static void ping_victim(void)
{
	ping(VICTIM);
	if (!board->posts[VICTIM].id) {
		spawn_sleeper();
		ping_sleeper();
	}
}

/* == Turns of an event loop == */

static void say_twice(void)
{
	say_hot();
	say_hot();
}

/* From here on, only a new edge brings an edge-triggered victim back. */
static void use_up_edge(void)
{
	if (victim->edges >= 0)
		EXPECT(take_edge(victim->edges, false));
}

static void call_take_and_read_one(void)
{
	call_take();
	call_receive();
}

static void note_message_and_reasons(void)
{
	note_message();
	act_on(victim, reasons, 0);
}

static void read_to_last(void)
{
	use_up_edge();
	act_on(victim, take_reasons(victim), 1);
}

/* Neither is PING, so that acting on them does not pass for acting on a later one. */
static void send_two_reasons(void)
{
	MUST(nudge_send(bus, board->posts[VICTIM].id, MARK | WORK));
}

static void plan_dispatch(void)
{
	use_handlers(victim);
	use_up_edge();
}

static void call_dispatch(void)
{
	reasons = take_reasons(victim);
}

/* == Barriers == */

/* With no reason, so that acting on it does not pass for acting on the next. */
static void start_bare_barrier(void)
{
	uint64_t barrier;

	EXPECT(nudge_barrier_start(actors[AUTHOR].me, 0, &barrier) == 0);
}

static void plan_barrier(void)
{
	before_barrier(victim);
}

static void call_barrier_start_and_test(void)
{
	nudge_barrier_start(victim->me, RELOAD, &victim->barrier);
	result = nudge_barrier_test(victim->me, victim->barrier, NULL, 0);
}

static void start_own_barrier(void)
{
	plan_barrier();
	EXPECT(nudge_barrier_start(victim->me, RELOAD, &victim->barrier) == 0);
}

static void call_barrier_wait(void)
{
	result = nudge_barrier_wait(victim->me, victim->barrier, NUDGE_FOREVER, NULL, 0);
}

static void note_barrier(void)
{
	after_barrier_test(victim, result);
}

static void call_take_and_ack(void)
{
	call_take();
	act_on_reasons();
}

/* == The reminder == */

/* Nobody acknowledges while the victim approaches, so only the timer makes its fd readable. */
static void let_reminder_come_due(void)
{
	start_own_barrier();
	remind_after(victim->me, MS);
	EXPECT(nudge_barrier_test(victim->me, victim->barrier, NULL, 0) > 0);
	put_off_reminders(victim->me);
	advance_clock(1);
	await_readable(victim->fd);
	use_up_edge();
}

static void call_take_and_test(void)
{
	call_take();
	result = nudge_barrier_test(victim->me, victim->barrier, NULL, 0);
}

static void expect_reminded(void)
{
	EXPECT(reasons & NUDGE_ACKED);
	note_barrier();
	act_on(victim, reasons & ~NUDGE_ACKED, 0);
}

const struct scenario reason_scenarios[] = {
	{.name = "send",
         .on_every_latch = true,
         .must_strand = true,
         .arrange = spawn_sleeper,
         .approach = aim_at_sleeper,
         .call = call_send,
         .meanwhile = ping_sleeper,
         .conclude = note_send},
	{.name = "send-to-leaver",
         .on_every_latch = true,
         .arrange = spawn_sleeper,
         .approach = aim_at_sleeper,
         .call = call_send,
         .meanwhile = replace_sleeper,
         .conclude = note_send,
         .verify = expect_successor_unmarked},
	{.name = "send-again",
         .buses = NAMED_ONLY,
         .must_strand = true,
         .arrange = spawn_sleeper,
         .approach = send_once_before,
         .call = call_send,
         .meanwhile = ping_sleeper,
         .conclude = note_send},
	{.name = "send-at-fd-limit",
         .buses = NAMED_ONLY,
         .must_strand = true,
         .arrange = spawn_sleeper,
         .approach = aim_at_fd_limit,
         .call = call_send,
         .meanwhile = ping_sleeper,
         .conclude = note_send},
	{.name = "broadcast",
         .must_strand = true,
         .arrange = spawn_sleeper,
         .approach = aim_at_sleeper,
         .call = call_broadcast,
         .meanwhile = ping_sleeper,
         .conclude = note_send},
	{.name = "take",
         .on_every_latch = true,
         .arrange = mark_victim,
         .call = call_take,
         .meanwhile = ping_victim,
         .conclude = act_on_reasons},
	{.name = "wait",
         .on_every_latch = true,
         .call = call_wait,
         .meanwhile = ping_victim,
         .conclude = act_on_reasons},
	{.name = "turn-reading-one",
         .buses = NAMED_TOO,
         .hears = 1 << HOT,
         .arrange = say_twice,
         .approach = use_up_edge,
         .call = call_take_and_read_one,
         .conclude = note_message_and_reasons},
	{.name = "turn-ending",
         .buses = NAMED_TOO,
         .hears = 1 << HOT,
         .arrange = say_hot,
         .approach = read_to_last,
         .call = call_receive,
         .meanwhile = ping_victim,
         .conclude = note_message},
	{.name = "turn-dispatching",
         .buses = NAMED_TOO,
         .arrange = send_two_reasons,
         .approach = plan_dispatch,
         .call = call_dispatch,
         .meanwhile = ping_victim,
         .conclude = act_on_reasons},
	{.name = "reminder",
         .buses = NAMED_TOO,
         .approach = let_reminder_come_due,
         .call = call_take_and_test,
         .meanwhile = ping_victim,
         .conclude = expect_reminded},
	{.name = "barrier-start",
         .arrange = spawn_sleeper,
         .approach = plan_barrier,
         .call = call_barrier_start_and_test,
         .conclude = note_barrier},
	{.name = "barrier-start-beside-another",
         .approach = plan_barrier,
         .call = call_barrier_start_and_test,
         .meanwhile = waiter_starts_barrier,
         .conclude = note_barrier},
	{.name = "barrier-wait",
         .approach = start_own_barrier,
         .call = call_barrier_wait,
         .conclude = note_barrier},
	{.name = "barrier-ack", .arrange = waiter_starts_barrier, .call = call_take_and_ack},
	{.name = "barrier-ack-before-another",
         .arrange = start_bare_barrier,
         .call = call_take_and_ack,
         .meanwhile = waiter_starts_barrier},
	{0},
};
