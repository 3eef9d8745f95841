/* SPDX-License-Identifier: MIT */
/* jobs.c: no job is lost, torn, stranded or done twice; and what is told to one member arrives. */
#include "common.h"

#include <errno.h>

#include "inputs.h"
#include "inside.h"
#include "support/children.h"
#include "support/reminders.h"

static struct nudge_job job;

/* == The survivors == */

/* In this process, so that it acts only when the scenario lets it. */
static void hire(enum role role)
{
	enter(role, 0);
	serve_jobs(&actors[role]);
	let_others_act();
}

static void hire_two(void)
{
	hire(NEWCOMER);
	hire(WAITER);
}

static void author_puts(void)
{
	OK(ledger_put(actors[AUTHOR].me, AUTHOR, 0));
	let_others_act();
}

static struct nudge_queue_info queue_info(void)
{
	struct nudge_queue_info info = NUDGE_QUEUE_INFO_INIT;

	MUST(nudge_queue_describe(bus, 0, &info));
	return info;
}

static void expect_none_waits(void)
{
	EXPECT_EQ(queue_info().waiting, 0);
}

/* A halted producer keeps its own cell and no more, and nobody needs a timer to get past it. */
static void put_one(void)
{
	author_puts();
	EXPECT(!ledger_undone());
}

static void put_three_laps(void)
{
	for (uint32_t i = 0; i < 3 * stage_options().queue_jobs; i++)
		put_one();
}

/* Time passes, and only those that have a reminder act. No job may then wait for the victim. */
static void let_a_round_pass(void)
{
	let_others_act();
	advance_clock(100);
	for (enum role role = WITNESS; role < VICTIM; role++)
		if (actors[role].me && is_reminded_of(actors[role].me, NUDGE_JOB)) {
			end_reminder(actors[role].me);
			act_on(&actors[role], NUDGE_JOB, UINT32_MAX);
		}
	let_others_act();
	expect_none_waits();
	EXPECT(!was_killed(VICTIM) || !ledger_undone());
}

static void put_and_let_a_round_pass(void)
{
	author_puts();
	let_a_round_pass();
}

static void hire_two_and_put(void)
{
	hire_two();
	put_one();
}

static void fill_queue(void)
{
	for (uint32_t i = 0; i < stage_options().queue_jobs; i++)
		author_puts();
}

static void expect_queue_empty(void)
{
	EXPECT(queue_is_unused(bus));
	put_one();
}

static void take_and_hang(void)
{
	serve_jobs(&actors[CORPSE]);
	OK(ledger_put(actors[CORPSE].me, CORPSE, 0));
	EXPECT_EQ(nudge_job_take(actors[CORPSE].me, &job), 1);
	ledger_note_taken(actors[CORPSE].me, &job);
	idle_until_killed();
}

static void holder_dies(void)
{
	spawn(CORPSE, 0, take_and_hang);
	hire(NEWCOMER);
	kill_actor(CORPSE);
	advance_clock(100);
}

/* The heir serves no queue, so its nudge_job_take() fails if it is ever given NUDGE_JOB. */
static void replace_worker(void)
{
	quit_post(&actors[NEWCOMER]);
	enter(NEWCOMER, 0);
}

static void hire_and_expect_queue_empty(void)
{
	hire(WAITER);
	expect_queue_empty();
}

/* == The victim == */

static void plan_put(void)
{
	ledger_plan_put(VICTIM);
}

/* Only job-make-queue has to step through the first call, which allocates. */
static void plan_later_put(void)
{
	know_queue(victim->me);
	plan_put();
}

static void call_put(void)
{
	result = ledger_put_planned(victim->me, 0);
}

static void note_put(void)
{
	ledger_note_put(result);
	note_refusal(victim, result);
}

static void call_serve(void)
{
	serve_jobs(victim);
}

static void call_take_job(void)
{
	result = nudge_job_take(victim->me, &job);
}

static void be_idle(void)
{
	serve_jobs(victim);
	call_take_job();
	OK(result);
}

/* It was the last to become idle, so its own puts call it. */
static void be_called(void)
{
	be_idle();
	OK(ledger_put(victim->me, VICTIM, 0));
	OK(ledger_put(victim->me, VICTIM, 0));
	EXPECT_EQ(nudge_take(victim->me), NUDGE_JOB);
}

static void finish_any_job(void)
{
	if (!MUST(result))
		return;
	ledger_note_taken(victim->me, &job);
	ledger_finish(victim->me, &job);
}

static void hold_job(void)
{
	be_idle();
	OK(ledger_put(victim->me, VICTIM, 0));
	call_take_job();
	EXPECT_EQ(result, 1);
	ledger_note_taken(victim->me, &job);
}

static void work_on_job(void)
{
	hold_job();
	ledger_note_worked(&job);
}

static void call_done(void)
{
	result = nudge_job_done(victim->me, &job);
}

static void plan_give_back(void)
{
	hold_job();
	ledger_plan_give_back(&job);
}

static void call_give_back(void)
{
	result = nudge_job_give_back(victim->me, &job);
}

static void plan_leaving(void)
{
	plan_give_back();
	announce_leaving();
}

/* == Telling == */

/* With no subscription, only the message itself says that the witness must be unparked. */
static void witness_unsubscribes(void)
{
	OK(nudge_unsubscribe(actors[WITNESS].me, "c/", NUDGE_PREFIX));
}

static void witness_subscribes_again(void)
{
	OK(nudge_subscribe(actors[WITNESS].me, "c/", NUDGE_PREFIX, NULL));
}

static void plan_tell(void)
{
	plan((struct shape){.parts = 1, .channels = {TOLD_CHANNEL}});
}

static void author_tells(void)
{
	say(TOLD_CHANNEL, 0);
	witness_subscribes_again();
}

static uint64_t since;

static void call_subscribe_to_everything(void)
{
	result = nudge_subscribe(victim->me, "", NUDGE_PREFIX, &since);
}

static void note_everything(void)
{
	MUST(result);
	for (unsigned channel = 0; channel < TOLD_CHANNEL; channel++)
		note_subscribed(victim, channel, since);
}

#define PUT .call = call_put, .conclude = note_put, .verify = expect_queue_empty
#define WORKER .arrange = hire_two, .verify = expect_queue_empty

const struct scenario job_scenarios[] = {
	{.name = "job-make-queue",
         .buses = NAMED_TOO,
         .approach = plan_put,
         .meanwhile = hire_two_and_put,
         PUT},
	{.name = "job-put",
         .arrange = hire_two,
         .approach = plan_later_put,
         .meanwhile = put_one,
         PUT},
	{.name = "job-put-lapped",
         .arrange = hire_two,
         .approach = plan_later_put,
         .meanwhile = put_three_laps,
         PUT},
	{.name = "job-put-refused",
         .arrange = fill_queue,
         .approach = plan_later_put,
         .meanwhile = hire_two,
         PUT},
	{.name = "job-serve", .call = call_serve, .meanwhile = put_one, WORKER},
	{.name = "job-take",
         .approach = be_called,
         .call = call_take_job,
         .meanwhile = let_a_round_pass,
         .conclude = finish_any_job,
         WORKER},
	{.name = "job-take-none",
         .approach = call_serve,
         .call = call_take_job,
         .meanwhile = put_and_let_a_round_pass,
         .conclude = finish_any_job,
         WORKER},
	{.name = "job-done",
         .approach = work_on_job,
         .call = call_done,
         .meanwhile = put_and_let_a_round_pass,
         .conclude = expect_success,
         WORKER},
	{.name = "job-give-back",
         .approach = plan_give_back,
         .call = call_give_back,
         .meanwhile = let_a_round_pass,
         .conclude = expect_success,
         WORKER},
	{.name = "job-leave",
         .approach = plan_leaving,
         .call = call_leave,
         .meanwhile = let_a_round_pass,
         .conclude = forget_member,
         WORKER},
	{.name = "job-rescue",
         .arrange = holder_dies,
         .approach = call_serve,
         .call = call_take_job,
         .meanwhile = let_others_act,
         .conclude = finish_any_job,
         .verify = expect_queue_empty},
	{.name = "job-reap-beside-heir",
         .arrange = holder_dies,
         .call = call_reap,
         .meanwhile = replace_worker,
         .conclude = expect_success,
         .verify = hire_and_expect_queue_empty},
	{.name = "tell",
         .arrange = witness_unsubscribes,
         .approach = plan_tell,
         .call = call_publish,
         .meanwhile = author_tells,
         .before_wrap = witness_subscribes_again,
         .conclude = note_published},
	{.name = "subscribe-everything",
         .flags = NUDGE_MEMBER_DROP,
         .call = call_subscribe_to_everything,
         .meanwhile = say_hot,
         .conclude = note_everything},
	{0},
};
