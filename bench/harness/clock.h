/* clock.h: time in nanoseconds, on a clock that all processes share. */
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* May end early, on a signal. */
static inline void sleep_for(int64_t time)
{
	nanosleep(&(struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND}, NULL);
}

static inline double per_second(uint64_t count, int64_t time)
{
	return (double)count * SECOND / (double)time;
}

#endif
