/*
 * deadline.h: the moment at which a wait gives up, as a value of clock_now().
 *
 * A deadline stays the same however often a sleep is interrupted, which a timeout would not. The
 * two common ones, NEVER and AT_ONCE, cost no look at the clock.
 */
#ifndef NUDGE_OS_DEADLINE_H
#define NUDGE_OS_DEADLINE_H

#include <stdbool.h>

#include "os/clock.h"
#include "os/cpu.h"

#define NEVER INT64_MAX
#define AT_ONCE 0

static inline int64_t deadline_after(int64_t timeout)
{
	int64_t deadline;

	if (timeout <= 0)
		return AT_ONCE;
	if (timeout == NEVER || __builtin_add_overflow(clock_now(), timeout, &deadline))
		return NEVER;
	return deadline;
}

/* Never negative. AT_ONCE and NEVER serve as lengths of time too: none, and no end. */
static inline int64_t deadline_time_left(int64_t deadline)
{
	if (deadline == AT_ONCE || deadline == NEVER)
		return deadline;
	int64_t left = deadline - clock_now();

	return left > 0 ? left : 0;
}

static inline bool deadline_passed(int64_t deadline)
{
	return deadline_time_left(deadline) == 0;
}

/* @deadline, or the time of the next look for deaths if that comes first. */
static inline int64_t deadline_or_probe(int64_t deadline)
{
	int64_t probe = deadline_after(PROBE_INTERVAL);

	return probe < deadline ? probe : deadline;
}

/* The timeout for a system call. It ends within a day, since macOS refuses long ones. */
static inline int64_t deadline_timeout(int64_t deadline)
{
	const int64_t day = 86400 * SECOND;
	int64_t left = deadline_time_left(deadline);

	return left < day ? left : day;
}

/* That timeout for poll(): rounded up, so that the sleep does not end early; -1 for NEVER. */
static inline int deadline_milliseconds(int64_t deadline)
{
	if (deadline == NEVER)
		return -1;
	return (int)((deadline_timeout(deadline) + MILLISECOND - 1) / MILLISECOND);
}

/* That timeout for ppoll(): in @storage, or NULL for NEVER. */
static inline struct timespec *deadline_timespec(int64_t deadline, struct timespec *storage)
{
	if (deadline == NEVER)
		return NULL;
	int64_t left = deadline_timeout(deadline);

	*storage = (struct timespec){.tv_sec = left / SECOND, .tv_nsec = left % SECOND};
	return storage;
}

/* Busy-waits until @deadline, which must be near. */
static inline void deadline_pause_until(int64_t deadline)
{
	while (clock_now() < deadline)
		cpu_pause(16);
}

#endif
