/* SPDX-License-Identifier: MIT */
/* publish.c: publish, prepare, commit and abort. */
#include "common.h"

/* == Publishing == */

/* The second publish has a block open and its audience cached. */
static void plan_second(void)
{
	EXPECT(actor_publish(victim, one_hot, 0) == 0);
	plan_one();
}

static void plan_batch(void)
{
	plan((struct shape){.parts = 3, .channels = {OTHER, HOT, OTHER}, .padding = 20});
}

static void plan_large(void)
{
	plan(large_batch);
}

/* == In two steps == */

static void plan_prepare(void)
{
	actor_compose(victim, one_hot);
	note_preparation(victim, PERHAPS_PREPARED);
}

static void call_prepare(void)
{
	result = nudge_prepare(victim->me, victim->batch, 0);
}

static void commit_prepared(void)
{
	MUST(result);
	note_preparation(victim, PREPARED);
	note_attempt(victim);
	call_commit();
	note_published();
}

static void plan_commit(void)
{
	MUST(actor_prepare(victim, one_hot, 0));
	note_attempt(victim);
}

static void plan_large_commit(void)
{
	MUST(actor_prepare(victim, large_batch, 0));
	note_attempt(victim);
}

/* Whatever the earlier batch left behind must not be taken for this one. */
static void plan_second_prepare(void)
{
	MUST(actor_prepare(victim, (struct shape){.parts = 1, .channels = {OTHER}}, 0));
	commit_prepared();
	plan_prepare();
}

/* The author would leave no entry, if none were kept for the commit. */
static void fill_every_entry(void)
{
	flood(bus_stats().queue_capacity - bus_stats().position % bus_stats().queue_capacity);
}

static void plan_abort(void)
{
	MUST(actor_prepare(victim, large_batch, 0));
	note_preparation(victim, PERHAPS_PREPARED);
}

static void note_aborted(void)
{
	note_preparation(victim, UNPREPARED);
}

static void call_abort(void)
{
	nudge_abort(victim->me);
}

#define PUBLISH .call = call_publish, .conclude = note_published

const struct scenario publish_scenarios[] = {
	{.name = "publish",
         .buses = NAMED_TOO,
         .arrange = spawn_listener,
         .approach = plan_one,
         PUBLISH},
	{.name = "publish-beside-another",
         .arrange = spawn_listener,
         .approach = plan_one,
         .meanwhile = say_hot,
         PUBLISH},
	{.name = "publish-beside-subscribe",
         .approach = plan_second,
         .meanwhile = newcomer_subscribes,
         PUBLISH},
	{.name = "publish-to-parker",
         .every_pass = true,
         .arrange = newcomer_begins_to_park,
         .approach = plan_one,
         .meanwhile = newcomer_parks,
         PUBLISH},
	{.name = "publish-to-laggard",
         .arrange = laggard_subscribes,
         .approach = plan_one,
         .meanwhile = reap_and_fill_blocks,
         PUBLISH},
	{.name = "publish-batch", .hears = 1 << HOT, .approach = plan_batch, PUBLISH},
	{.name = "publish-large", .approach = plan_large, .meanwhile = say_hot, PUBLISH},
	{.name = "prepare",
         .approach = plan_prepare,
         .call = call_prepare,
         .meanwhile = say_hot,
         .conclude = commit_prepared},
	{.name = "prepare-again",
         .approach = plan_second_prepare,
         .call = call_prepare,
         .conclude = commit_prepared},
	{.name = "commit-large",
         .arrange = spawn_listener,
         .approach = plan_large_commit,
         .call = call_commit,
         .meanwhile = reap_and_fill_blocks,
         .conclude = note_published},
	{.name = "commit",
         .approach = plan_commit,
         .call = call_commit,
         .meanwhile = newcomer_subscribes,
         .conclude = note_published},
	{.name = "commit-to-full-log",
         .approach = plan_commit,
         .call = call_commit,
         .meanwhile = fill_every_entry,
         .conclude = note_published},
	{.name = "abort", .approach = plan_abort, .call = call_abort, .conclude = note_aborted},
	{0},
};
