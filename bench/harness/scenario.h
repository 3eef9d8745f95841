/*
 * scenario.h: what a scenario is made of, and the words that the whole benchmark uses.
 *
 *	scenario   a kind of work, such as a storm of sends
 *	contender  one way to do that work: libnudge with some options, or a peer
 *	trial      one contender doing the work once, which yields a value for each metric
 *	run        one trial of every contender
 *	contest    several runs with one choice of parameters, reported as one table
 *	rival      a contender with which another is compared, by the ratio of their medians
 */
#ifndef BENCH_SCENARIO_H
#define BENCH_SCENARIO_H

#include <stdbool.h>

#include "options.h"

#define MAX_METRICS 24
#define MAX_PARAMETERS 8
#define MAX_RIVALS 8

struct contender {
	const char *name;
	/* How it works, such as a transport and a latch. Their meaning is the scenario's. */
	const void *driver;
	int variant;
	/* The groups of contests that it enters, a bit for each. With 0 it enters all. */
	unsigned groups;
	const char *rivals[MAX_RIVALS];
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

/* The result of a trial. */
struct outcome {
	/* Why there are no values, or NULL. Each is a constant that needs no escaping in JSON. */
	const char *skipped;
	const char *failed;
	/* In the order of the scenario's metrics, and NAN where one does not apply. */
	double values[MAX_METRICS];
};

static inline bool outcome_has_values(const struct outcome *outcome)
{
	return !outcome->skipped && !outcome->failed;
}

/* Each of its tables ends with a NULL name or key. */
struct scenario {
	const char *name;
	const char *summary;
	const struct setting *settings;
	const struct contender *contenders;
	const struct metric *metrics;
	/* Calls contest_hold() for each choice of parameters that the options ask for. */
	void (*hold_contests)(void);
	/* Need not clean up: its processes, bus and crew_memory() are removed afterwards. */
	void (*trial)(const struct contender *contender, struct outcome *outcome);
	/* Optional: prints what does not fit in a row of the table. */
	void (*print_details)(const char *contender, const double *values);
};

struct parameter {
	const char *name;
	double number;
	const char *word; /* a string constant to show in place of the number, or NULL */
};

struct contest {
	/* Only for the report: trial() finds their values in the scenario's own variables. */
	struct parameter parameters[MAX_PARAMETERS + 1];
	unsigned group; /* one bit, which selects the contenders */
	int judged_by;  /* the index of the metric whose spread and ratios are reported */
};

#endif
