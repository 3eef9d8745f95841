/* main.c: runs a scenario against lib/, as it is or with one ordering weakened. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "access.h"
#include "stage.h"
#include "survey.h"

static const char usage[] =
	"weak holds SCENARIO               every run passes\n"
	"weak catches SCENARIO SITE        some run fails once SITE is relaxed\n"
	"weak trace SCENARIO SEED [SITE]   print each access of one run\n"
	"weak survey                       relax each ordering in turn, and say what catches it\n"
	"\n"
	"A SITE is a function, an operation and part of the word's text, such as\n"
	"'sleep_arm cas sleep'. WEAK_EFFORT multiplies the number of runs.\n";

static const struct scenario *scenarios[MAX_SCENARIOS + 1];

static struct {
	char function[64], operation[16], word[64];
	bool found;
} target;

static void gather_scenarios(void)
{
	const struct scenario *const lists[] = {reason_scenarios, channel_scenarios,
	                                        member_scenarios, barrier_scenarios, job_scenarios};
	int count = 0;

	for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
		for (const struct scenario *each = lists[i]; each->name; each++) {
			if (count == MAX_SCENARIOS)
				abort();
			scenarios[count++] = each;
		}
}

static const struct scenario *scenario_called(const char *name)
{
	const struct scenario **each = scenarios;

	while (*each && strcmp((*each)->name, name) != 0)
		each++;
	return *each;
}

static void weaken_if_target(struct site *site)
{
	site->weakened = site->order != __ATOMIC_RELAXED &&
	                 strcmp(site->function, target.function) == 0 &&
	                 strcmp(operation_names[site->operation], target.operation) == 0 &&
	                 strstr(site->word, target.word);
	target.found |= site->weakened;
}

static void aim_at(const char *site)
{
	sscanf(site, "%63s %15s %63[^\n]", target.function, target.operation, target.word);
	on_new_site = weaken_if_target;
}

/* Returns whether all runs passed. */
static bool report(const struct scenario *scenario, uint64_t first, uint64_t last)
{
	struct verdict verdict = checker_run(scenario, first, last);

	if (verdict.seed)
		printf("%s fails with seed %" PRIu64 ": %s\n", scenario->name, verdict.seed,
		       verdict.cause);
	else
		printf("%s holds in %" PRIu64 " runs\n", scenario->name, last - first + 1);
	return !verdict.seed;
}

static bool catches(const struct scenario *scenario, const char *site)
{
	aim_at(site);
	bool held = report(scenario, 1, runs_of(scenario));

	if (!target.found)
		printf("It reaches no ordering '%s'. Has that moved, or been relaxed?\n", site);
	return target.found && !held;
}

int main(int argc, char **argv)
{
	gather_scenarios();
	const struct scenario *scenario = argc > 2 ? scenario_called(argv[2]) : NULL;

	if (argc == 2 && strcmp(argv[1], "survey") == 0)
		return !survey(scenarios);
	if (scenario && argc == 3 && strcmp(argv[1], "holds") == 0)
		return !report(scenario, 1, runs_of(scenario));
	if (scenario && argc == 4 && strcmp(argv[1], "catches") == 0)
		return !catches(scenario, argv[3]);
	if (scenario && (argc == 4 || argc == 5) && strcmp(argv[1], "trace") == 0) {
		uint64_t seed = strtoull(argv[3], NULL, 10);

		if (argc == 5)
			aim_at(argv[4]);
		tracing = true;
		return !report(scenario, seed, seed);
	}
	fprintf(stderr, "%s\nScenarios:\n", usage);
	for (int i = 0; scenarios[i]; i++)
		fprintf(stderr, "  %s\n", scenarios[i]->name);
	return 2;
}
