/* SPDX-License-Identifier: MIT */
/*
 * chaos.c: workers use a small bus while this supervisor kills, stops and replaces them.
 *
 * Traffic would repair a lost wake-up, so the run is made of short rounds. Each ends in silence,
 * in which everything accepted must arrive without more help, or the watchdog reports a hang.
 * The seed fixes the choices, though not the kernel's scheduling.
 */
#include "chaos.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "checker.h"
#include "gap_checker.h"
#include "support/children.h"
#include "support/clock.h"
#include "support/cpus.h"
#include "support/random.h"

#define ZOMBIES 64 /* kept, so that no late wake-up can hit a recycled pid */
#define RACES 50   /* to create a named bus, before the run */

static struct {
	unsigned seconds, kills, seed, watchdog;
} settings = {.seconds = 3, .kills = 50, .seed = 1, .watchdog = 60};

static uint64_t rng;
static pid_t workers[WORKERS], zombies[ZOMBIES];
static unsigned stopped_for[WORKERS]; /* ticks until each is resumed */
static unsigned reap_in;              /* ticks until the supervisor reaps, if nobody else has */
static unsigned rounds, kills, stops;

/* == Kills and stops == */

static void spawn(int number)
{
	uint64_t seed = random_below(&rng, UINT32_MAX);

	board->posts[number].id = 0;
	stopped_for[number] = 0;
	workers[number] = fork_tied_child();
	if (workers[number] == 0) {
		/* Some keep the handle that they inherit. */
		if (named && seed % 4) {
			nudge_bus_close(bus);
			open_small_bus();
		}
		work(number, seed);
		_exit(EXIT_SUCCESS);
	}
}

static void kill_and_replace(int number)
{
	pid_t *zombie = &zombies[kills++ % ZOMBIES];

	if (*zombie) {
		MUST(nudge_reap(bus, *zombie));
		EXPECT(bury(*zombie) == SIGKILL);
	}
	*zombie = workers[number];
	kill_child(*zombie);
	note_killed(number);
	excuse_needless_gap(ANY_SENDER);
	if (one_in(&rng, 3))
		MUST(nudge_reap(bus, *zombie));
	else if (!reap_in)
		reap_in = 1 + random_below(&rng, 20);
	spawn(number);
}

static void stop(int number)
{
	signal_child(workers[number], SIGSTOP);
	stopped_for[number] = 1 + random_below(&rng, 30);
	stops++;
}

/* Kill or stop one worker, if possible one that is in the middle of something. */
static void strike(void)
{
	int number = (int)random_below(&rng, WORKERS);

	for (int tries = 0; tries < 5 && !board->posts[number].awake; tries++)
		number = (int)random_below(&rng, WORKERS);
	if (number != WITNESS && one_in(&rng, 2))
		kill_and_replace(number);
	else
		stop(number);
}

/* Time is the subject here: its random pace decides at which instruction a strike falls. */
static void tick(void)
{
	let_time_pass(random_below(&rng, 200) * US);
	for (int number = 0; number < WORKERS; number++)
		if (stopped_for[number] && --stopped_for[number] == 0)
			signal_child(workers[number], SIGCONT);
	if (reap_in && --reap_in == 0)
		MUST(nudge_reap(bus, 0));
	check_journals();
}

/* == Rounds == */

static bool settled(void)
{
	for (int number = 0; number < WORKERS; number++)
		if (stopped_for[number])
			return false;
	return !reap_in && all_workers_are_done();
}

static _Noreturn void report_hang(void)
{
	for (int number = 0; number < WORKERS; number++) {
		struct nudge_member_info info = {.size = sizeof info};
		const char *what = board->posts[number].id ? unfinished(number) : "has not joined";

		if (!what)
			continue;
		nudge_describe(bus, board->posts[number].id, &info);
		fprintf(stderr,
		        "worker %d %s: %s, latch %s, flags %#x, lag %" PRIu64 ", backlog %" PRIu64
		        ", behind %u\n",
		        number, what, board->posts[number].awake ? "awake" : "asleep",
		        nudge_latch_name((int)info.latch), info.flags, info.lag, info.backlog,
		        info.behind);
	}
	FAIL("hang: round %u has not settled in %u s", rounds, settings.watchdog);
}

static void settle(void)
{
	int64_t deadline = now() + settings.watchdog * SECOND;

	for (unsigned ticks = 1; !settled(); ticks++) {
		if (ticks % 100 == 0)
			for (int number = 0; number < WORKERS; number++)
				expect_running(workers[number]);
		if (now() > deadline)
			report_hang();
		tick();
	}
}

/* Most rounds are tiny, because only a round's last wake-ups are put to the test. */
static void play_round(void)
{
	bool large = one_in(&rng, 4);

	rounds++;
	for (int number = WITNESS + 1; number < WORKERS; number++)
		if (one_in(&rng, 2))
			assign(number, 1 + (int)random_below(&rng, large ? 500 : 4));
	for (unsigned strikes = large ? random_below(&rng, 10) : one_in(&rng, 4); strikes;
	     strikes--) {
		tick();
		strike();
	}
	settle();
}

static void finish(void)
{
	MUST(nudge_broadcast(bus, QUIT));
	alarm(settings.watchdog);
	for (int number = 0; number < WORKERS; number++)
		await_end(workers[number]);
	check_journals();
	expect_bus_empty();
	for (int number = 0; number < WORKERS; number++)
		await_success(workers[number]);
	for (int i = 0; i < ZOMBIES; i++)
		EXPECT(!zombies[i] || bury(zombies[i]) == SIGKILL);
}

static unsigned parse_count(const char *flag, const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > INT_MAX)
		errx(EXIT_FAILURE, "%s takes a whole number, not '%s'", flag, text);
	return value;
}

static void parse_flags(int argc, char **argv)
{
	static const struct option flags[] = {{"seconds", required_argument, NULL, 's'},
	                                      {"kills", required_argument, NULL, 'k'},
	                                      {"seed", required_argument, NULL, 'r'},
	                                      {"watchdog", required_argument, NULL, 'w'},
	                                      {"one-cpu", no_argument, NULL, '1'},
	                                      {"named", no_argument, NULL, 'n'},
	                                      {0}};

	for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
		if (flag == 's')
			settings.seconds = parse_count("--seconds", optarg);
		else if (flag == 'k')
			settings.kills = parse_count("--kills", optarg);
		else if (flag == 'r')
			settings.seed = parse_count("--seed", optarg);
		else if (flag == 'w')
			settings.watchdog = parse_count("--watchdog", optarg);
		else if (flag == '1')
			pin_to_present_cpu();
		else if (flag == 'n')
			named = true;
		else
			errx(EXIT_FAILURE,
			     "usage: chaos [--seconds AT_LEAST] [--kills AT_LEAST] [--seed N] "
			     "[--watchdog SECONDS] [--one-cpu] [--named]");
	}
}

static void race_to_create(void)
{
	for (int race = 0; race < RACES; race++) {
		alarm(settings.watchdog);
		race_creators(&rng);
	}
	alarm(0);
	printf("%d races to create the bus: each made one\n", RACES);
}

int main(int argc, char **argv)
{
	int64_t start = now();
	struct tally tally;

	parse_flags(argc, argv);
	rng = settings.seed;
	if (named) {
		make_bus_directory();
		race_to_create();
	}
	open_small_bus();
	board_open();
	for (int number = 0; number < WORKERS; number++)
		spawn(number);
	settle();
	while (now() < start + settings.seconds * SECOND || kills < settings.kills)
		play_round();
	finish();

	tally = checked_so_far();
	printf("seed %u, %.0f s: %u rounds, %u kills, %u stops, %" PRIu64 " batches, %" PRIu64
	       " deliveries, %" PRIu64 " refusals, %" PRIu64 " barriers\n",
	       settings.seed, (double)(now() - start) / SECOND, rounds, kills, stops, tally.batches,
	       tally.deliveries, board->refusals, board->barriers);
	printf("gaps: %" PRIu64 " from dropping, %" PRIu64 " for prepared batches (%u needless)\n",
	       tally.gaps, tally.died_prepared, needless_gaps());
	printf("jobs: %" PRIu64 ", of which %" PRIu64 " were taken from the dead\n",
	       ledger_totals().accepted, ledger_totals().retaken);
	puts("none lost, repeated, torn or out of order; every slot and block is free");
	nudge_bus_close(bus);
	if (named)
		remove_bus_directory();
	return 0;
}
