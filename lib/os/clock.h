/* clock.h: the time, in nanoseconds. */
#ifndef NUDGE_OS_CLOCK_H
#define NUDGE_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* How often a member looks for a death that nothing would report to it. */
#define PROBE_INTERVAL (100 * MILLISECOND)

static inline int64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/*
 * The number of the current tick, which lasts one PROBE_INTERVAL and is the same in every process.
 * It comes from the wall clock, because the monotonic one differs between time namespaces. The
 * wall clock can be set back, so compare ticks only for equality.
 */
static inline uint64_t clock_tick(void)
{
	struct timespec now;

#ifdef CLOCK_REALTIME_COARSE
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
#else
	clock_gettime(CLOCK_REALTIME, &now);
#endif
	return (uint64_t)(now.tv_sec * SECOND + now.tv_nsec) / PROBE_INTERVAL;
}

#endif
