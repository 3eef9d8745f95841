/*
 * contest.h: what a scenario is made of.
 * A scenario holds a contest for each choice of its parameters. A contest has several runs, and
 * in each run every contender has one trial, which yields a value for each of the metrics.
 */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include <stdbool.h>

#include "options.h"

#define MAX_METRICS 24
#define MAX_PARAMETERS 8
#define MAX_RIVALS 4

struct contender {
	const char *name;
	const void *driver; /* the scenario's own */
	int variant;        /* the driver's own */
	unsigned groups;    /* a bit for each kind of contest that it enters; 0 for all */
	const char *rivals[MAX_RIVALS]; /* whom to give a ratio to, if they took part */
};

enum unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS
};

struct metric {
	const char *key;     /* in JSON */
	const char *heading; /* in the table, or NULL to leave it out */
	enum unit unit;
};

/* The result of a trial. The reasons are string constants that are safe within JSON quotes. */
struct outcome {
	const char *skipped;
	const char *failed;
	double values[MAX_METRICS]; /* NAN where a metric does not apply */
};

struct parameter {
	const char *name;
	double number;
	const char *word; /* a constant in place of the number */
};

/* Each table here ends with a NULL name or key. */
struct scenario {
	const char *name;
	const char *summary;
	const struct setting *settings;
	const struct contender *contenders;
	const struct metric *metrics;
	void (*hold_contests)(void);
	/* Its processes and crew_memory() are cleared away afterwards. */
	void (*trial)(const struct contender *contender, struct outcome *outcome);
	/* Optional: prints what does not fit in a row of the table. */
	void (*print_details)(const char *contender, const double *values);
};

struct contest {
	struct parameter parameters[MAX_PARAMETERS + 1];
	unsigned group;
	int judged_by; /* the metric of the spread and the ratios */
};

/* Run all contests of @scenario. Return: the program's exit status. */
int scenario_run(const struct scenario *scenario);

/* For hold_contests(): let the contenders take turns, and report. */
void contest_hold(const struct contest *contest);

extern const struct scenario storm_scenario, roundtrip_scenario, stream_scenario, idle_scenario,
	trickle_scenario, server_scenario;

#endif
