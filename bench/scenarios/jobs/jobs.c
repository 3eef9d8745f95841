/*
 * jobs.c: one producer gives jobs to whichever worker is free: flat out, or one at a time.
 * The clock runs until the last job is acknowledged, and the jobs' stamps must add up.
 */
#include <string.h>
#include <sys/resource.h>

#include "carrier.h"
#include "common/clock.h"
#include "harness/contest.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "harness/histogram.h"
#include "harness/rates.h"
#include "scenarios/scenarios.h"

#define WORDS (JOB_SIZE / sizeof(uint64_t))
#define BURST 100 /* puts between flushes */
#define NAP (MILLISECOND / 20)

/* The jobs that may be on their way at once, where a carrier has no limit of its own. */
#define WINDOW (16 * JOBS_WAITING)

enum {
	RATE,
	WAKEUPS,
	MEDIAN,
	P99
};

enum {
	FLAT_OUT,
	ONE_AT_A_TIME
};

enum {
	ACKNOWLEDGED,
	UNACKNOWLEDGED
};

static const char *const mode_names[] = {"flat-out", "one-at-a-time", NULL};
static struct list modes = {2, {FLAT_OUT, ONE_AT_A_TIME}}, worker_counts;
static int64_t interval = MILLISECOND;

/* Of the current trial. */
static int mode, workers;
static const struct carrier *carrier;
static bool has_collector;
bool acknowledges;

struct tally {
	OWN_LINE _Atomic uint64_t jobs, sum;
};

static struct {
	struct tally worked[MAX_WORKERS], collected;
	OWN_LINE _Atomic uint64_t wakeups;
	atomic_int stopped;
	uint64_t put, sum;
	int64_t time;
	struct histogram latencies; /* one worker at a time writes it */
} * shared;

static void count(struct tally *tally, uint64_t stamp)
{
	atomic_store_explicit(&tally->sum, tally->sum + stamp, memory_order_relaxed);
	atomic_store_explicit(&tally->jobs, tally->jobs + 1, memory_order_release);
}

static uint64_t jobs_finished(void)
{
	uint64_t jobs = 0;

	for (int i = 0; !has_collector && i < workers; i++)
		jobs += shared->worked[i].jobs;
	return has_collector ? shared->collected.jobs : jobs;
}

static void put(uint64_t stamp)
{
	uint64_t job[WORDS];

	for (size_t i = 0; i < WORDS; i++)
		job[i] = stamp;
	carrier->put(job);
}

static void flush(void)
{
	if (carrier->flush)
		carrier->flush();
}

static void put_flat_out(void)
{
	do {
		for (int i = 0; i < BURST; i++) {
			put(++shared->put);
			shared->sum += shared->put;
		}
		flush();
		while (carrier->flush && shared->put - jobs_finished() > WINDOW)
			sleep_for(NAP);
	} while (!crew_stopping());
}

/* A job's stamp is the time of its put. */
static void put_one_at_a_time(void)
{
	do {
		do
			sleep_for(interval);
		while (jobs_finished() < shared->put);
		int64_t stamp = now();

		put(stamp);
		flush();
		shared->put++;
		shared->sum += stamp;
	} while (!crew_stopping());
}

/* ZeroMQ may hand a stop to a worker that has had one, so one that does nothing is repeated. */
static void stop_workers(void)
{
	for (int stopped; (stopped = shared->stopped) < workers;) {
		put(STOP);
		flush();
		for (int naps = 0; naps < 2000 && shared->stopped == stopped; naps++)
			sleep_for(NAP);
	}
}

static void begin(int role)
{
	carrier->join(role);
	if (mode == ONE_AT_A_TIME)
		cpus_pin(role >= 0);
	crew_ready();
}

static void run_producer(int role)
{
	begin(role);
	int64_t start = now();

	(mode == FLAT_OUT ? put_flat_out : put_one_at_a_time)();
	while (jobs_finished() < shared->put)
		sleep_for(NAP);
	shared->time = now() - start;
	stop_workers();
	crew_done();
	carrier->leave();
}

/* Each time that a thread of this process has gone to sleep, something has had to wake it. */
static long count_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

static uint64_t take(void)
{
	size_t size;
	const char *job = carrier->take(&size);
	uint64_t stamp;

	if (size != JOB_SIZE || memcmp(job, job + sizeof stamp, JOB_SIZE - sizeof stamp) != 0)
		fatal("a job arrived damaged");
	memcpy(&stamp, job, sizeof stamp);
	return stamp;
}

static void run_worker(int index)
{
	begin(index);
	long sleeps = count_sleeps();

	for (uint64_t stamp; (stamp = take()) != STOP;) {
		if (mode == ONE_AT_A_TIME)
			histogram_add(&shared->latencies, now() - stamp);
		if (acknowledges)
			carrier->acknowledge(stamp);
		count(&shared->worked[index], stamp);
	}
	sleeps = count_sleeps() - sleeps;
	shared->wakeups += sleeps - (sleeps > 0); /* the stop's own is no job's */
	if (acknowledges)
		carrier->acknowledge(STOP);
	shared->stopped++;
	crew_done();
	carrier->leave();
}

static void run_collector(int role)
{
	begin(role);
	for (int stopped = 0; stopped < workers;) {
		uint64_t stamp = carrier->collect();

		if (stamp == STOP)
			stopped++;
		else
			count(&shared->collected, stamp);
	}
	crew_done();
	carrier->leave();
}

static bool stamps_add_up(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < workers; i++)
		sum += shared->worked[i].sum;
	return sum == shared->sum && jobs_finished() == shared->put &&
	       (!has_collector || shared->collected.sum == sum);
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct crew_times times;

	carrier = contender->driver;
	acknowledges = contender->variant == ACKNOWLEDGED;
	has_collector = acknowledges && carrier->collect;
	outcome->skipped = carrier->open ? carrier->open() : "its library was not installed";
	if (outcome->skipped)
		return;
	shared = crew_memory(sizeof *shared);
	crew_add(run_producer, PRODUCER);
	if (has_collector)
		crew_add(run_collector, COLLECTOR);
	for (int i = 0; i < workers; i++)
		crew_add(run_worker, i);
	if (!crew_run(outcome, &times))
		return;
	if (!stamps_add_up())
		outcome->failed = "a job was lost or done twice";
	outcome->values[RATE] = per_second(shared->put, shared->time);
	outcome->values[WAKEUPS] = (double)shared->wakeups / (double)shared->put;
	outcome->values[MEDIAN] = histogram_percentile(&shared->latencies, 50);
	outcome->values[P99] = histogram_percentile(&shared->latencies, 99);
}

static void hold_contests(void)
{
	const struct list usual[] = {[FLAT_OUT] = {3, {1, 4, 16}}, [ONE_AT_A_TIME] = {1, {16}}};

	for (int m = 0; m < modes.count; m++) {
		mode = modes.at[m];
		const struct list *counts = worker_counts.count ? &worker_counts : &usual[mode];

		for (int i = 0; i < counts->count; i++) {
			workers = counts->at[i];
			contest_hold(
				&(struct contest){.parameters = {{"mode", .word = mode_names[mode]},
			                                         {"workers", .number = workers}},
			                          .group = 1u << mode,
			                          .judged_by = mode == FLAT_OUT ? RATE : MEDIAN});
		}
	}
}

static const struct contender contenders[] = {
	{"futex", &futex_carrier, UNACKNOWLEDGED, .groups = 1u << ONE_AT_A_TIME},
	{"zeromq", .driver = &zeromq_carrier},
	{"zeromq-unacked", &zeromq_carrier, UNACKNOWLEDGED, .groups = 1u << FLAT_OUT},
	{"mqueue", .driver = &mqueue_carrier},
	{"mqueue-unacked", &mqueue_carrier, UNACKNOWLEDGED, .groups = 1u << FLAT_OUT},
	{"redis", .driver = &redis_carrier},
	{"nudge", &nudge_carrier,
         .rivals = {"futex", "zeromq", "zeromq-unacked", "mqueue", "mqueue-unacked", "redis"}},
	{0},
};

static const struct metric metrics[] = {
	[RATE] = {"per_second", "jobs/s", UNIT_COUNT},
	[WAKEUPS] = {"wakeups_per_job", "wakes/job", UNIT_COUNT},
	[MEDIAN] = {"ns", "median", UNIT_NANOSECONDS},
	[P99] = {"p99_ns", "p99", UNIT_NANOSECONDS},
	{0},
};

static const struct setting settings[] = {
	{"mode", "MODE,...", "flat-out or one-at-a-time (both)", .list = &modes,
         .words = mode_names},
	{"workers", "N,...", "working processes (1,4,16; one at a time, 16)",
         .list = &worker_counts, .least = 1, .most = MAX_WORKERS},
	{"interval", "S", "between jobs that come one at a time (0.001)", .duration = &interval,
         .least = 0.00001, .most = 1},
	{0},
};

const struct scenario jobs_scenario = {
	.name = "jobs",
	.summary = "Jobs from one producer, each to one of many workers",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
