/* SPDX-License-Identifier: MIT */
/*
 * job_kills.c: producers and workers use one queue flat out, while they are killed and replaced.
 *
 * Unlike chaos it has no supervisor's help: nobody calls nudge_reap(), so the workers must find
 * each death for themselves. It goes on until it has reached both its figures.
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"
#include "support/children.h"
#include "support/clock.h"
#include "support/expect.h"
#include "support/memory.h"
#include "support/random.h"
#include "test_bus.h"

#define MAKERS 2
#define PROCESSES (MAKERS + 4)
#define MAX_JOBS 4000000 /* from each producer */
#define WATCHDOG 250     /* seconds */

static pid_t processes[PROCESSES];
static _Atomic bool *is_over;

static void produce(struct nudge_member *me, int number)
{
	while (!*is_over && ledger_has_room(number))
		OK(ledger_put(me, number, NUDGE_FOREVER));
}

/* Time is the subject: a job takes a while, so that many kills fall on a holder. */
static void work(struct nudge_member *me)
{
	struct nudge_job job;
	uint64_t reasons;

	MUST(nudge_job_serve(me, QUEUE));
	for (;;) {
		MUST(nudge_wait(me, NUDGE_FOREVER, &reasons));
		while (MUST(nudge_job_take(me, &job))) {
			ledger_note_taken(me, &job);
			for (int64_t until = now() + 2 * US; now() < until;)
				continue;
			ledger_finish(me, &job);
		}
	}
}

static void start(int number)
{
	struct nudge_member *me;

	processes[number] = fork_tied_child();
	if (processes[number])
		return;
	MUST(nudge_join(bus, NULL, &me));
	if (number < MAKERS)
		produce(me, number);
	else
		work(me);
	nudge_leave(me);
	idle_until_killed();
}

static void end(int number)
{
	kill_child(processes[number]);
	EXPECT(bury(processes[number]) == SIGKILL);
}

static bool queue_is_empty(void)
{
	struct nudge_queue_info info = NUDGE_QUEUE_INFO_INIT;

	for (int number = 0; number < PROCESSES; number++)
		expect_running(processes[number]);
	return !nudge_queue_describe(bus, 0, &info) && !info.waiting && !info.held;
}

int main(int argc, char **argv)
{
	struct nudge_bus_options options = {
		.size = sizeof options, .members = 64, .queue_jobs = 256};
	uint64_t jobs = argc == 3 ? strtoul(argv[1], NULL, 10) : 0, rng = 1;
	uint64_t kills = argc == 3 ? strtoul(argv[2], NULL, 10) : 0, killed = 0;
	int64_t began = now();

	if (!jobs || jobs > MAX_JOBS || !kills)
		errx(EXIT_FAILURE, "usage: job-kills JOBS KILLS, with 1 to %d jobs", MAX_JOBS);
	alarm(WATCHDOG);
	is_over = shared_memory(sizeof *is_over);
	ledger_open(MAX_JOBS);
	MUST(nudge_bus_create(&options, &bus));
	for (int number = 0; number < PROCESSES; number++)
		start(number);
	for (; killed < kills || ledger_totals().accepted < jobs; killed++) {
		int number = (int)random_below(&rng, PROCESSES);

		let_time_pass(random_below(&rng, 3000) * US); /* it decides where the kill falls */
		end(number);
		start(number);
	}
	*is_over = true;
	POLL_UNTIL(queue_is_empty() && !ledger_undone());
	for (int number = 0; number < PROCESSES; number++)
		end(number);
	printf("%" PRIu64 " jobs through %" PRIu64 " kills in %.1f s: all done; %" PRIu64
	       " were taken again, each from a dead holder\n",
	       ledger_totals().accepted, killed, (double)(now() - began) / SECOND,
	       ledger_totals().retaken);
	nudge_bus_close(bus);
	return 0;
}
