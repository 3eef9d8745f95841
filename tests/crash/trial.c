/* SPDX-License-Identifier: MIT */
/* trial.c: the course of a trial. run_trial(), at the end, tells it in order. */
#include "trial.h"

#include <stdlib.h>
#include <unistd.h>

#include "checker.h"
#include "gap_checker.h"
#include "inputs.h"
#include "inside.h"
#include "stage.h"
#include "support/children.h"
#include "support/signals.h"
#include "support/trace.h"

#define LAPS 3       /* times that the survivors wrap the log */
#define WATCHDOG 120 /* seconds; only an endless loop needs it */

static void run(void (*hook)(void))
{
	if (hook)
		hook();
}

static size_t segment_size(void)
{
	struct nudge_bus_options options = stage_options();
	size_t size;

	MUST(nudge_bus_size(&options, &size));
	return size;
}

static void wrap_log(unsigned laps)
{
	struct nudge_stats before = bus_stats();

	run(scenario->before_wrap);
	if (scenario->one_backlog_block && lagging)
		return; /* no progress is promised while the victim has the whole pool */
	flood(laps * before.queue_capacity + 1);
	EXPECT(bus_stats().position > before.position + laps * before.queue_capacity);
}

static void await_sleeper(void)
{
	await_rest(SLEEPER);
}

/* Return: the victim, halted at the first instruction of its call. */
static pid_t start_victim(struct findings *findings)
{
	pid_t victim = fork_tied_child();

	if (victim == 0) {
		actors[VICTIM].number = VICTIM;
		if (bus)
			open_own_handle();
		findings->segment = bus ? segment_of(bus) : NULL;
		if (!scenario->outsider)
			join_in_manner(VICTIM, scenario->flags, scenario->hears);
		trace_me();
		halt_for_tracer();
		run(scenario->approach);
		call_in_steps(scenario->call);
		run(scenario->conclude);
		do_duties(VICTIM);
	}
	trace_child(victim);
	run(scenario->arrange);
	run_to_call(victim);
	await_sleeper(); /* the approach may have woken it */
	return victim;
}

/* The survivors make the scenario's one move, which must get through without the victim. */
static void carry_on(void)
{
	run(scenario->meanwhile);
	expect_none(undelivered, "with the victim halted");
}

static void survive_kill(enum fate fate, struct findings *findings)
{
	bool marked;

	if (fate == KILL_THEN_REAP) {
		reap_the_killed();
		expect_none(lagging ? undelivered : unfinished, "after the reaping");
		carry_on();
		return;
	}
	let_others_act();
	marked = board->posts[SLEEPER].marked;
	carry_on();
	/* If its MARK arrived only now, the victim died between setting it and waking. */
	findings->stranded += !marked && board->posts[SLEEPER].marked;
	wrap_log(LAPS);
	expect_none(undelivered, "with the victim dead");
	reap_the_killed();
}

static void survive_stop(pid_t victim, enum fate fate)
{
	if (fate == STOP_AND_WRAP_FIRST)
		wrap_log(LAPS);
	carry_on();
	if (fate == STOP_THEN_WRAP) {
		wrap_log(LAPS);
		expect_none(undelivered, "with the victim stopped");
		reap_the_killed();
	}
	trace_release(victim);
	admit(VICTIM, victim);
	expect_none(undelivered, "with the victim resumed");
}

/* Damage may lie hidden until the next send, the next publish or the next lap. */
static void expect_bus_to_work(void)
{
	say(HOT, 0);
	expect_none(unfinished, "after the next publish");
	for (enum role role = WITNESS; role < ROLES; role++)
		ping(role);
	expect_none(unfinished, "after the next send");
	wrap_log(1);
	expect_none(unfinished, "after the next lap");
}

void run_trial(const struct scenario *what, const struct manner *how, enum fate fate, int point,
               struct findings *findings)
{
	bool kills = fate == KILL_THEN_REAP || fate == KILL_THEN_WRAP;
	pid_t victim;

	scenario = what;
	manner = how;
	alarm(WATCHDOG);
	if (manner->latch == NUDGE_LATCH_HOST_SIGNAL)
		handle_signal_and_restart(SIGURG, ignore_signal);
	inputs_open();
	board_open();
	if (!scenario->open_late)
		stage_open();
	victim = start_victim(findings);
	if (fate == REHEARSE) {
		alarm(10 * WATCHDOG);
		rehearse(victim, findings->segment, segment_size(), &findings->path, await_sleeper);
		fate = STOP_BRIEFLY;
	} else {
		run_to_point(victim, &findings->path, point, await_sleeper);
	}
	advance_clock(1); /* more than a probe is trusted for, and less than a sweep waits */
	if (kills) {
		admit(VICTIM, victim);
		kill_actor(VICTIM);
	}
	if (scenario->open_late)
		stage_open();
	if (kills)
		survive_kill(fate, findings);
	else
		survive_stop(victim, fate);
	let_others_act();
	if (anyone_has_ended())
		reap_the_killed();
	let_others_act();
	run(scenario->verify);
	lagging = false;
	expect_none(unfinished, "in the end");
	expect_bus_to_work();
	stage_close();
	findings->needless_gaps += needless_gaps();
	_exit(EXIT_SUCCESS);
}
