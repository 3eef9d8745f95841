/* histogram.h: counts times in fixed memory, each to within 0.4%, for their percentiles. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

/*
 * A time is kept as floating point would keep it: by its highest set bit and the HISTOGRAM_BITS
 * below that. So each doubling is split into HISTOGRAM_STEPS equal buckets.
 */
#define HISTOGRAM_BITS 7
#define HISTOGRAM_STEPS (1 << HISTOGRAM_BITS)
#define HISTOGRAM_BUCKETS (64 * HISTOGRAM_STEPS)

struct histogram {
	uint64_t counts[HISTOGRAM_BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t time)
{
	/* How many low bits are dropped. The | makes it 0 for the times that are kept exactly. */
	int shift = 63 - __builtin_clzll(time | HISTOGRAM_STEPS) - HISTOGRAM_BITS;

	histogram->counts[shift * HISTOGRAM_STEPS + (time >> shift)]++;
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* How many times lie from @start up to @end. */
double histogram_count(const struct histogram *histogram, uint64_t start, uint64_t end);

/* The least time that @percent of those counted do not exceed, or NAN if there are none. */
double histogram_percentile(const struct histogram *histogram, double percent);

#endif
