/* rates.h: from the nanoseconds in which times are kept to the seconds in which they are shown. */
#ifndef BENCH_RATES_H
#define BENCH_RATES_H

#include "common/clock.h"

static inline double in_seconds(int64_t duration)
{
	return (double)duration / SECOND;
}

static inline double per_second(uint64_t count, int64_t duration)
{
	return (double)count / in_seconds(duration);
}

#endif
