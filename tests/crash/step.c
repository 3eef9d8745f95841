/* SPDX-License-Identifier: MIT */
/*
 * step.c: kills and stops a process at every instruction of each call, one trial at a time.
 *
 * Other processes can tell two points apart only if an instruction between them is visible: it
 * touches the segment or calls the kernel. So --every-point tries every fate before each visible
 * instruction, and one kill and one stop with a wrap before each of the others. The default is a
 * sample: two fates before each visible instruction, the first time that it is reached. With no
 * argument at all, it also leaves out the scenarios that are marked as costly.
 */
#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/children.h"
#include "support/cpus.h"
#include "support/memory.h"
#include "support/trace.h"
#include "trial.h"

/* Most scenarios run in one or two of these manners. The rest are for `on_every_latch`. */
enum {
	POLLED,
	ON_FUTEX,
	NAMED_AND_POLLED
};

static const struct manner manners[] = {
	[POLLED] = {"eventfd, edges", NUDGE_LATCH_EVENTFD, FOR_EDGE, false},
	[ON_FUTEX] = {"futex", NUDGE_LATCH_FUTEX, IN_WAIT, false},
	[NAMED_AND_POLLED] = {"named fifo, edges", NUDGE_LATCH_FIFO, FOR_EDGE, true},
	{"eventfd, polled", NUDGE_LATCH_EVENTFD, IN_POLL, false},
	{"signalfd, edges", NUDGE_LATCH_SIGNALFD, FOR_EDGE, false},
	{"named fifo", NUDGE_LATCH_FIFO, IN_WAIT, true},
	{"eventfd", NUDGE_LATCH_EVENTFD, IN_WAIT, false},
	{"eventfd, wait set", NUDGE_LATCH_EVENTFD, IN_WAITSET, false},
	{"pipe", NUDGE_LATCH_FIFO, IN_WAIT, false},
	{"signal", NUDGE_LATCH_SIGNAL, IN_WAIT, false},
	{"host-signal", NUDGE_LATCH_HOST_SIGNAL, IN_WAIT, false},
	{"signalfd", NUDGE_LATCH_SIGNALFD, IN_WAIT, false},
};

static const char *const fate_names[] = {
	[KILL_THEN_REAP] = "killed and reaped",
	[KILL_THEN_WRAP] = "killed, then the log wrapped",
	[STOP_BRIEFLY] = "stopped briefly",
	[STOP_THEN_WRAP] = "stopped, then the log wrapped",
	[STOP_AND_WRAP_FIRST] = "stopped, the log wrapping first",
	[REHEARSE] = "rehearsed",
};

static bool every_point, with_costly;
static struct findings *findings;
static unsigned turn; /* a point that does not get every fate gets the next in rotation */

/* Shared by the workers. A play is one scenario in one manner. */
static struct {
	_Atomic unsigned plays, points, tried, trials[REHEARSE + 1];
} * totals;

/* Every trial is forked from the same state, so that the victim always takes the same path. */
static void run_one_trial(const struct scenario *scenario, const struct manner *how, enum fate fate,
                          int point)
{
	pid_t trial = fork_tied_child();
	int status;

	if (trial == 0)
		run_trial(scenario, how, fate, point, findings);
	status = bury(trial);
	totals->trials[fate]++;
	if (status != 0)
		FAIL("%s (%s): %s at point %d of %d, address %#zx: wait status %#x", scenario->name,
		     how->name, fate_names[fate], point, findings->path.length,
		     (size_t)findings->path.points[point].address, status);
}

/* Return: a bit for each fate to try at @at. */
static unsigned choose_fates(const struct scenario *scenario, const struct point *at)
{
	static const enum fate in_turn[] = {KILL_THEN_REAP, STOP_THEN_WRAP, KILL_THEN_WRAP,
	                                    STOP_AND_WRAP_FIRST};

	if (at->visible && (every_point || scenario->must_strand))
		return (1 << FATES) - 1;
	if (every_point) {
		turn += 2;
		return 1 << in_turn[turn % 4] | 1 << in_turn[turn % 4 + 1];
	}
	return at->visible && (at->previous < 0 || scenario->every_pass)
	               ? 1 << STOP_BRIEFLY | 1 << in_turn[turn++ % 4]
	               : 0;
}

static void step_through(const struct scenario *scenario, const struct manner *how)
{
	const struct path *path = &findings->path;
	unsigned tried = 0;

	findings->stranded = findings->needless_gaps = turn = 0;
	run_one_trial(scenario, how, REHEARSE, 0);
	for (int point = 0; point < path->length; point++) {
		unsigned fates = choose_fates(scenario, &path->points[point]);

		for (enum fate fate = 0; fate < FATES; fate++)
			if (fates >> fate & 1)
				run_one_trial(scenario, how, fate, point);
		tried += fates != 0;
	}
	printf("%-32s %-18s %5u of %5d points", scenario->name, how->name, tried, path->length);
	if (scenario->must_strand) {
		printf(", %u between the fetch-or and the wake", findings->stranded);
		EXPECT(findings->stranded > 0);
	}
	if (findings->needless_gaps)
		printf(", needless gaps: %u", findings->needless_gaps);
	printf("\n");
	fflush(stdout);
	totals->tried += tried;
	totals->points += path->length;
}

static bool is_played_in(const struct scenario *scenario, size_t how)
{
	if (scenario->on_every_latch)
		return true;
	if (scenario->costly && !with_costly &&
	    (scenario->buses != NAMED_TOO || manners[how].named))
		return false;
	if (how == NAMED_AND_POLLED)
		return scenario->buses != ANONYMOUS_ONLY;
	return scenario->buses != NAMED_ONLY && how == (scenario->on_futex ? ON_FUTEX : POLLED);
}

/* Every worker goes through all the plays, and performs those that it is the first to reach. */
static void play(const struct scenario *scenario)
{
	static unsigned reached;

	for (size_t how = 0; how < COUNT(manners); how++) {
		unsigned number = reached;

		if (is_played_in(scenario, how) &&
		    atomic_compare_exchange_strong(&totals->plays, &number, ++reached))
			step_through(scenario, &manners[how]);
	}
}

static bool is_chosen(const char *name, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return !*patterns;
}

static _Noreturn void work(unsigned number, char **patterns)
{
	const struct scenario *lists[] = {named_scenarios,   gap_scenarios,     member_scenarios,
	                                  publish_scenarios, reclaim_scenarios, room_scenarios,
	                                  receive_scenarios, reason_scenarios,  job_scenarios};

	pin_to_cpu(number); /* tracer and victim take turns, which is quickest on one */
	findings = shared_memory(sizeof *findings);
	make_bus_directory();
	for (size_t list = 0; list < COUNT(lists); list++)
		for (const struct scenario *scenario = lists[list]; scenario->name; scenario++)
			if (is_chosen(scenario->name, patterns))
				play(scenario);
	remove_bus_directory();
	_exit(EXIT_SUCCESS);
}

/* One for each CPU. The first that fails ends them all. */
static void run_workers(char **patterns)
{
	unsigned workers = count_cpus();

	for (unsigned number = 0; number < workers; number++)
		if (fork_tied_child() == 0)
			work(number, patterns);
	while (workers--)
		await_success_of_any();
}

int main(int argc, char **argv)
{
	static const struct option flags[] = {{"every-point", no_argument, NULL, 'e'}, {0}};
	const _Atomic unsigned *trials;

	for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1; every_point = true)
		if (flag != 'e')
			errx(EXIT_FAILURE, "usage: step [--every-point] [SCENARIO_OR_WILDCARD]...");
	need_tracing();
	with_costly = argc > 1;
	totals = shared_memory(sizeof *totals);
	trials = totals->trials;
	printf("%-32s %-18s tried\n", "scenario", "latch"); /* stdio allocates before any trial */
	run_workers(argv + optind);
	if (totals->tried == 0)
		errx(EXIT_FAILURE, "no scenario has such a name");
	printf("tried %u of %u points, with %u kills and %u stops: no violation\n", totals->tried,
	       totals->points, trials[KILL_THEN_REAP] + trials[KILL_THEN_WRAP],
	       trials[STOP_BRIEFLY] + trials[STOP_THEN_WRAP] + trials[STOP_AND_WRAP_FIRST]);
	return 0;
}
