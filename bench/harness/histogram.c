/* histogram.c: reads percentiles from buckets that widen with the time, like floating point. */
#include "histogram.h"

#include <math.h>

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->counts[i] += from->counts[i];
}

/* The middle of the times that histogram_add() counts in @bucket. */
static double middle_of(int bucket)
{
	int shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;

	return ldexp(bucket - shift * HISTOGRAM_STEPS + 0.5, shift) - 0.5;
}

double histogram_count(const struct histogram *histogram, uint64_t start, uint64_t end)
{
	uint64_t count = 0;

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		if (middle_of(i) >= (double)start && middle_of(i) < (double)end)
			count += histogram->counts[i];
	return (double)count;
}

double histogram_percentile(const struct histogram *histogram, double percent)
{
	uint64_t total = 0, seen = 0;

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		total += histogram->counts[i];
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		seen += histogram->counts[i];
		if (seen > 0 && (double)seen * 100 >= (double)total * percent)
			return middle_of(i);
	}
	return NAN;
}
