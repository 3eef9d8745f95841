/* clock.h: every time and duration in the programs is a number of nanoseconds, as in libnudge. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* The time on the monotonic clock, which all processes share. */
static inline int64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* A signal that is handled ends the sleep early. */
static inline void sleep_for(int64_t duration)
{
	struct timespec time = {.tv_sec = duration / SECOND, .tv_nsec = duration % SECOND};

	nanosleep(&time, NULL);
}

#endif
