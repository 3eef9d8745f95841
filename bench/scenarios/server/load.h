/* load.h: LISTEN and NOTIFY clients, the same for every server. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include <stdbool.h>
#include <stdint.h>

#include "harness/histogram.h"
#include "harness/scenario.h"

#define MAX_CONNECTIONS 8000
#define MAX_BATCH 1000
#define COUNTERS 7

struct workload {
	int channels;
	int listeners;    /* on each channel */
	int notifiers;    /* on each channel */
	int batch;        /* notifications in a transaction */
	double sleep;     /* seconds between a notifier's transactions, on the first channel */
	double sleep_exp; /* each further channel's pause is this many times longer */
};

struct load_result {
	uint64_t sent, received;
	int64_t time; /* until the last was received */
	struct histogram latencies;
	double counters[COUNTERS]; /* NAN if the server keeps none */
};

/* The wake-up counters, as the columns of the server's pg_get_async_wakeup_stats(). */
extern const char *const counter_names[COUNTERS];

static inline int64_t workload_connections(const struct workload *workload)
{
	return (int64_t)workload->channels * (workload->listeners + workload->notifiers);
}

/*
 * Run @workload from @jobs processes against the server on loopback @port.
 * Return: the result, valid until the trial ends; or NULL, and @outcome says why.
 */
const struct load_result *load_run(const struct workload *workload, int jobs, int port, bool tls,
                                   struct outcome *outcome);

#endif
