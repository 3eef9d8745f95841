/*
 * contest.c: lets contenders take turns, and sums up their trials.
 * Each run has one trial of everyone, so that a machine whose speed drifts treats all alike.
 */
#include "contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "children.h"
#include "fatal.h"
#include "report.h"

#define MAX_CONTENDERS MAX_LIST

/* A contender in the current contest. */
struct entrant {
	const struct contender *contender;
	struct outcome latest; /* once this is skipped or failed, it has no more trials */
	double samples[MAX_METRICS][MAX_RUNS];
};

static const struct scenario *scenario;
static struct list chosen; /* the indices of --contenders, or empty for all */
static bool anyone_entered, anyone_failed;

static bool enters(int index, const struct contest *contest)
{
	unsigned groups = scenario->contenders[index].groups;

	if (groups && !(groups & contest->group))
		return false;
	for (int i = 0; i < chosen.count; i++)
		if (chosen.at[i] == index)
			return true;
	return chosen.count == 0;
}

static void hold_trial(struct entrant *entrant, int run)
{
	struct outcome *outcome = &entrant->latest;

	for (int metric = 0; metric < MAX_METRICS; metric++)
		outcome->values[metric] = NAN;
	scenario->trial(entrant->contender, outcome);
	children_stop();
	for (int metric = 0; metric < MAX_METRICS; metric++)
		entrant->samples[metric][run] = outcome->values[metric];
	anyone_failed |= outcome->failed != NULL;
}

static int compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static struct standing sum_up(struct entrant *entrant, int judged_by)
{
	struct standing standing = {.name = entrant->contender->name, .median = entrant->latest};
	int last = options.runs - 1;

	for (int metric = 0; metric < MAX_METRICS; metric++) {
		double *samples = entrant->samples[metric];

		qsort(samples, options.runs, sizeof *samples, compare_doubles);
		standing.median.values[metric] = (samples[last / 2] + samples[(last + 1) / 2]) / 2;
	}
	standing.least = entrant->samples[judged_by][0];
	standing.most = entrant->samples[judged_by][last];
	return standing;
}

static void add_ratio(struct standing *standing, const struct standing *rival, int judged_by)
{
	double value = standing->median.values[judged_by] / rival->median.values[judged_by];

	if (outcome_has_values(&rival->median) && isfinite(value))
		standing->ratios[standing->ratio_count++] = (struct ratio){rival->name, value};
}

static void report(const struct contest *contest, struct entrant *entrants, int count)
{
	struct standing standings[MAX_CONTENDERS];

	for (int i = 0; i < count; i++)
		standings[i] = sum_up(&entrants[i], contest->judged_by);
	for (int i = 0; i < count; i++) {
		const char *const *rivals = entrants[i].contender->rivals;

		for (int r = 0; r < MAX_RIVALS && rivals[r]; r++)
			for (int j = 0; j < count; j++)
				if (strcmp(standings[j].name, rivals[r]) == 0)
					add_ratio(&standings[i], &standings[j], contest->judged_by);
	}
	report_contest(scenario, contest, standings, count);
}

void contest_hold(const struct contest *contest)
{
	static struct entrant entrants[MAX_CONTENDERS];
	int count = 0;

	for (int i = 0; scenario->contenders[i].name; i++)
		if (enters(i, contest))
			entrants[count++] = (struct entrant){.contender = &scenario->contenders[i]};
	if (count == 0)
		return;
	anyone_entered = true;

	for (int run = 0; run < options.runs; run++) {
		for (int turn = 0; turn < count; turn++) {
			/* A different contender goes first in each run. */
			struct entrant *entrant = &entrants[(run + turn) % count];

			if (!outcome_has_values(&entrant->latest))
				continue;
			report_progress(scenario, run, entrant->contender->name);
			hold_trial(entrant, run);
		}
	}
	report(contest, entrants, count);
}

static void choose_contenders(const char *text)
{
	const char *names[MAX_CONTENDERS + 1] = {0};

	for (int i = 0; scenario->contenders[i].name; i++)
		names[i] = scenario->contenders[i].name;
	options_parse_list(&(struct setting){"contenders", .list = &chosen, .words = names}, text);
}

int contest_hold_all(const struct scenario *which)
{
	scenario = which;
	if (options.contenders)
		choose_contenders(options.contenders);
	scenario->hold_contests();
	if (!anyone_entered)
		fatal_usage("none of --contenders takes part with these options");
	return anyone_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
