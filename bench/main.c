/* main.c: nudge-bench, which measures libnudge beside its peers. Picks the scenario to run. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>

#include <nudge.h>

#include "config.h"
#include "harness/children.h"
#include "harness/contest.h"

#define WANTED_FDS 10240 /* the most that macOS grants */

static const struct scenario *const scenarios[] = {
	&storm_scenario,
#ifdef __linux__
	&roundtrip_scenario, &stream_scenario, &idle_scenario, &trickle_scenario, &server_scenario,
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
	warnx("no scenario is called \"%s\"", name);
	print_usage(stderr);
	exit(EXIT_USAGE);
}

/* If this falls short, the call that needs one more fd says so. */
static void raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < WANTED_FDS) {
		limit.rlim_cur = MIN(limit.rlim_max, WANTED_FDS);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int main(int argc, char **argv)
{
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
	argv[1] = argv[0]; /* for getopt's messages */
	options_parse(argc - 1, argv + 1, scenario->settings);
	if (common.help) {
		print_help(scenario);
		return EXIT_SUCCESS;
	}
	raise_fd_limit();
	children_init();
	return scenario_run(scenario);
}
