/*
 * server.c: LISTEN and NOTIFY through real clients, against nudge-server and PostgreSQL.
 * The presets follow the experiments that were posted to pgsql-hackers.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/macros.h"
#include "config.h"
#include "harness/contest.h"
#include "harness/fatal.h"
#include "harness/rates.h"
#include "harness/report.h"
#include "load.h"
#include "scenarios/scenarios.h"
#include "servers.h"

/* Latencies are counted by powers of ten. */
#define DECADES 6
#define FIRST_DECADE_END (MILLISECOND / 100)

enum {
	SENT,
	RECEIVED,
	MEDIAN,
	P99,
	FIRST_DECADE,
	FIRST_COUNTER = FIRST_DECADE + DECADES
};

/* The groups of contests: one compares the server's kinds of worker, the other its coalescing. */
#define WORKERS 0x1u
#define COALESCING 0x2u
#define BY_NAME 0x4u /* no contest has these unless they are asked for */

/* Each preset is a series: a contest for every row with its number. */
/* clang-format off */
static const struct {
	int preset;
	struct workload workload;
} presets[] = {
	/*   channels, listeners, notifiers, batch, sleep, sleep_exp */
	{1, {1, 1, 1, 1, 0, 1}},
	{1, {1, 1, 2, 1, 0, 1}},
	{1, {1, 1, 4, 1, 0, 1}},
	{1, {1, 1, 8, 1, 0, 1}},
	{1, {1, 1, 16, 1, 0, 1}},
	{1, {1, 1, 32, 1, 0, 1}},
	{1, {1, 1, 64, 1, 0, 1}},
	{1, {1, 1, 128, 1, 0, 1}},

	{2, {1, 1, 1, 1, 0, 1}},
	{2, {1, 1, 100, 1, 0, 1}},
	{2, {1, 100, 1, 1, 0, 1}},
	{2, {1, 100, 100, 1, 0, 1}},
	{2, {100, 1, 1, 1, 0, 1}},

	{3, {100, 1, 1, 1, 0, 1}},
	{3, {100, 10, 1, 1, 0, 1}},
	{3, {1000, 1, 1, 1, 0, 1}},
	{3, {1000, 1, 1, 1, 0.01, 1.01}},

	{4, {10, 10, 10, 10, 0.1, 2}},
};
/* clang-format on */

static const char *const decade_names[DECADES] = {
	"under 0.01 ms", "0.01 to 0.1 ms", "0.1 to 1 ms",
	"1 to 10 ms",    "10 to 100 ms",   "over 100 ms",
};

const char *const counter_names[COUNTERS] = {
	"necessary_wakeups", "unnecessary_wakeups", "signaled_needed", "signaled_uncertain",
	"avoided_wakeups",   "already_advancing",   "already_ahead",
};

/* hold_contests() adds the counters. */
static struct metric metrics[FIRST_COUNTER + COUNTERS + 1] = {
	[SENT] = {"per_second", "sent/s", UNIT_COUNT},
	[RECEIVED] = {"received_per_second", "received/s", UNIT_COUNT},
	[MEDIAN] = {"ns", "median", UNIT_NANOSECONDS},
	[P99] = {"p99_ns", "p99", UNIT_NANOSECONDS},
	[FIRST_DECADE] = {.key = "under_10us"},
	{.key = "under_100us"},
	{.key = "under_1ms"},
	{.key = "under_10ms"},
	{.key = "under_100ms"},
	{.key = "over_100ms"},
};

static struct workload workload = {
	.channels = 1, .listeners = 1, .notifiers = 1, .batch = 1, .sleep_exp = 1};
static int preset, jobs = 2;

#if HAVE_LIBPQ
static void record(const struct load_result *result, double *values)
{
	uint64_t start = 0, end = FIRST_DECADE_END;

	values[SENT] = per_second(result->sent, result->time);
	values[RECEIVED] = per_second(result->received, result->time);
	values[MEDIAN] = histogram_percentile(&result->latencies, 50);
	values[P99] = histogram_percentile(&result->latencies, 99);
	for (int i = 0; i < DECADES; i++, start = end, end *= 10)
		values[FIRST_DECADE + i] = histogram_count(&result->latencies, start,
		                                           i < DECADES - 1 ? end : UINT64_MAX);
	for (int i = 0; i < COUNTERS; i++)
		values[FIRST_COUNTER + i] = result->counters[i];
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	const struct server_kind *kind = contender->driver;
	int port = kind->start(kind, (int)workload_connections(&workload), outcome);
	const struct load_result *result =
		port ? load_run(&workload, jobs, port, kind->tls, outcome) : NULL;

	if (result)
		record(result, outcome->values);
}
#else
static void trial(const struct contender *contender, struct outcome *outcome)
{
	(void)contender;
	outcome->skipped = "libpq was not installed at build time";
}
#endif

static void print_details(const char *contender, const double *values)
{
	printf("\n  %s, notifications by latency:\n", contender);
	report_bars(decade_names, values + FIRST_DECADE, DECADES);
	if (isnan(values[FIRST_COUNTER]))
		return;
	printf("  %s, wake-ups:\n", contender);
	report_bars(counter_names, values + FIRST_COUNTER, COUNTERS);
}

static void hold(unsigned group)
{
	contest_hold(&(struct contest){
		.parameters = {{"channels", .number = workload.channels},
	                       {"listeners", .number = workload.listeners},
	                       {"notifiers", .number = workload.notifiers},
	                       {"batch", .number = workload.batch},
	                       {"sleep", .number = workload.sleep},
	                       {"sleep_exp", .number = workload.sleep_exp},
	                       {"jobs", .number = jobs}},
		/* A contender that was asked for by name enters whatever its group. */
		.group = options.contenders ? WORKERS | COALESCING | BY_NAME : group,
	});
}

static bool workload_is_default(void)
{
	return workload.channels == 1 && workload.listeners == 1 && workload.notifiers == 1 &&
	       workload.batch == 1 && workload.sleep == 0 && workload.sleep_exp == 1;
}

static void hold_contests(void)
{
	for (int i = 0; i < COUNTERS; i++)
		metrics[FIRST_COUNTER + i].key = counter_names[i];
	if (workload_connections(&workload) > MAX_CONNECTIONS)
		fatal_usage("that takes %lld connections, and the limit is %d",
		            (long long)workload_connections(&workload), MAX_CONNECTIONS);
	if (!preset) {
		hold(WORKERS);
		return;
	}
	if (!workload_is_default())
		fatal_usage("--preset sets the whole workload: give one or the other");
	for (size_t i = 0; i < COUNT(presets); i++) {
		if (presets[i].preset == preset) {
			workload = presets[i].workload;
			hold(preset == 1 ? COALESCING : WORKERS);
		}
	}
}

static const struct server_kind postgres = {.start = postgres_start};
static const struct server_kind pooled = {.start = nudge_server_start};
static const struct server_kind encrypting = {.start = nudge_server_start, .tls = true};
static const struct server_kind forking = {.start = nudge_server_start,
                                           .workers = "per-connection"};
static const struct server_kind coalescing = {
	.start = nudge_server_start, .workers = "per-connection", .latch = "signalfd"};
static const struct server_kind uncoalesced = {.start = nudge_server_start,
                                               .workers = "per-connection",
                                               .latch = "signalfd",
                                               .uncoalesced = true};

static const struct contender contenders[] = {
	{"postgres", &postgres, .groups = WORKERS | COALESCING},
	{"nudge", &pooled, .groups = WORKERS, .rivals = {"postgres"}},
	{"nudge-tls", &encrypting, .groups = BY_NAME, .rivals = {"nudge"}},
	{"nudge-per-connection", &forking, .groups = WORKERS, .rivals = {"postgres"}},
	{"nudge-uncoalesced", &uncoalesced, .groups = COALESCING, .rivals = {"postgres"}},
	{"nudge-coalesced", &coalescing, .groups = COALESCING,
         .rivals = {"nudge-uncoalesced", "postgres"}},
	{0},
};

/* clang-format off */
static const struct setting settings[] = {
	{"preset", "N", "a series of workloads, 1 to 4", .integer = &preset, .least = 1, .most = 4},
	{"channels", "N", "channels (1)",
	 .integer = &workload.channels, .least = 1, .most = MAX_CONNECTIONS},
	{"listeners", "N", "on each channel (1)",
	 .integer = &workload.listeners, .least = 1, .most = MAX_CONNECTIONS},
	{"notifiers", "N", "on each channel (1)",
	 .integer = &workload.notifiers, .least = 1, .most = MAX_CONNECTIONS},
	{"batch", "N", "notifications in a transaction (1)",
	 .integer = &workload.batch, .least = 1, .most = MAX_BATCH},
	{"sleep", "S", "a notifier's pause after each transaction (0)",
	 .real = &workload.sleep, .least = 0, .most = 3600},
	{"sleep-exp", "X", "each further channel's pause is X times longer (1)",
	 .real = &workload.sleep_exp, .least = 0.001, .most = 1000},
	{"jobs", "N", "processes of the load generator (2)",
	 .integer = &jobs, .least = 1, .most = 64},
	{"postgres", "BINDIR", "where initdb and postgres are (pg_config --bindir)",
	 .text = &postgres_directory},
	{"server", "PATH", "the nudge-server to run (the one beside this program)",
	 .text = &nudge_server_path},
	{"duration", "S", "the same as --seconds",
	 .duration = &options.duration, .least = MIN_TRIAL_SECONDS, .most = MAX_TRIAL_SECONDS},
	{0},
};
/* clang-format on */

const struct scenario server_scenario = {
	.name = "server",
	.summary = "Notifications a second through nudge-server and PostgreSQL",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
	.print_details = print_details,
};
