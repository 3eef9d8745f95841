/*
 * contest.c: lets contenders take turns, and sums up their trials.
 * Each run has one trial of everyone, so that a machine whose speed drifts treats all alike.
 */
#include "contest.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "children.h"
#include "report.h"

#define MAX_CONTENDERS MAX_LIST

struct entrant {
	const struct contender *contender;
	struct outcome latest;
	double samples[MAX_METRICS][MAX_RUNS];
};

static const struct scenario *scenario;
static struct list chosen; /* indices of contenders; empty for all */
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

static void take_turn(struct entrant *entrant, int run)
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

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static struct standing sum_up(struct entrant *entrant, int judged_by)
{
	struct standing standing = {.name = entrant->contender->name, .median = entrant->latest};
	int last = common.runs - 1;

	for (int metric = 0; metric < MAX_METRICS; metric++) {
		double *samples = entrant->samples[metric];

		qsort(samples, common.runs, sizeof *samples, compare);
		standing.median.values[metric] = (samples[last / 2] + samples[(last + 1) / 2]) / 2;
	}
	standing.least = entrant->samples[judged_by][0];
	standing.most = entrant->samples[judged_by][last];
	return standing;
}

static bool in_the_running(const struct outcome *outcome)
{
	return !outcome->skipped && !outcome->failed;
}

static void add_ratio(struct standing *standing, const struct standing *rival, int judged_by)
{
	double value = standing->median.values[judged_by] / rival->median.values[judged_by];

	if (in_the_running(&rival->median) && isfinite(value))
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

	for (int run = 0; run < common.runs; run++) {
		for (int turn = 0; turn < count; turn++) {
			/* Another goes first in each run. */
			struct entrant *entrant = &entrants[(run + turn) % count];

			if (!in_the_running(&entrant->latest))
				continue;
			report_progress(scenario, run, entrant->contender->name);
			take_turn(entrant, run);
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

int scenario_run(const struct scenario *which)
{
	scenario = which;
	if (common.contenders)
		choose_contenders(common.contenders);
	scenario->hold_contests();
	if (!anyone_entered)
		errx(EXIT_USAGE, "none of --contenders takes part with these options");
	return anyone_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
