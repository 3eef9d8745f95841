/*
 * main.c: nudge-bench, which measures libnudge beside its peers. This picks the scenario to run.
 *
 * Each folder uses only those below it:
 *
 *	scenarios/  the work that is measured: one file or folder for each
 *	transport/  libnudge and each of its peers, behind one interface
 *	harness/    options, processes, taking turns and reporting; start with scenario.h
 *
 * The scripts in figures/ run this program, and put its results into docs/benchmarks.md.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <nudge.h>

#include "common/fds.h"
#include "common/log.h"
#include "common/macros.h"
#include "config.h"
#include "harness/children.h"
#include "harness/contest.h"
#include "scenarios/scenarios.h"

static const struct scenario *const scenarios[] = {
	&storm_scenario,
#ifdef __linux__
	&roundtrip_scenario, &stream_scenario, &idle_scenario,   &stalled_scenario,
	&trickle_scenario,   &loop_scenario,   &server_scenario, &jobs_scenario,
#endif
};

static void print_usage(FILE *out)
{
	fprintf(out, "Usage: nudge-bench SCENARIO [OPTION]...\n"
	             "       nudge-bench [SCENARIO] --help\n"
	             "       nudge-bench --version\n\n"
	             "Scenarios:\n");
	for (size_t i = 0; i < COUNT(scenarios); i++)
		fprintf(out, "  %-11s %s\n", scenarios[i]->name, scenarios[i]->summary);
}

static void print_help(const struct scenario *scenario)
{
	printf("Usage: nudge-bench %s [OPTION]...\n%s.\n\nOptions:\n", scenario->name,
	       scenario->summary);
	options_print_help(scenario->settings);
	printf("\nContenders:\n");
	for (const struct contender *contender = scenario->contenders; contender->name; contender++)
		printf("  %s\n", contender->name);
}

static const struct scenario *find_scenario(const char *name)
{
	for (size_t i = 0; i < COUNT(scenarios); i++)
		if (strcasecmp(name, scenarios[i]->name) == 0)
			return scenarios[i];
	log_line("no scenario is called \"%s\"", name);
	print_usage(stderr);
	exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
	occupy_standard_fds();
	log_set_style((struct log_style){.program = "nudge-bench"});
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--help") == 0) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "--version") == 0) {
		printf("libnudge %s%s\n", nudge_version(), PEER_VERSIONS);
		return EXIT_SUCCESS;
	}

	const struct scenario *scenario = find_scenario(argv[1]);
	argv[1] = argv[0]; /* getopt_long() starts its messages with the first argument */
	options_parse(argc - 1, argv + 1, scenario->settings);
	if (options.help) {
		print_help(scenario);
		return EXIT_SUCCESS;
	}
	raise_fd_limit();
	children_init();
	return contest_hold_all(scenario);
}
