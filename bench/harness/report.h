/* report.h: prints the results of a contest, as a table or as lines of JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "scenario.h"

struct ratio {
	const char *rival;
	double value;
};

/* How one contender did over all runs. */
struct standing {
	const char *name;
	struct outcome median;
	/* These are of the metric that the contest is judged by. */
	double least, most;
	struct ratio ratios[MAX_RIVALS];
	int ratio_count;
};

/* Shows whose turn it is, if stderr is a terminal. */
void report_progress(const struct scenario *scenario, int run, const char *contender);

void report_contest(const struct scenario *scenario, const struct contest *contest,
                    const struct standing *standings, int count);

/* Draw the @count @values as bars, in proportion to the largest. */
void report_bars(const char *const *labels, const double *values, int count);

#endif
