/* waits.h: what the extension's waits have in common. */
#ifndef PG_NUDGE_WAITS_H
#define PG_NUDGE_WAITS_H

#include <miscadmin.h>
#include <storage/latch.h>
#include <utils/timestamp.h>
#include <utils/wait_event.h>

/* What pg_stat_activity shows for a wait. Before PostgreSQL 17 that is always "Extension". */
static inline uint32 wait_event_named(const char *name)
{
#if PG_VERSION_NUM >= 170000
	return WaitEventExtensionNew(name);
#else
	return PG_WAIT_EXTENSION;
#endif
}

/* The milliseconds that are left of a @timeout that began at @since, or 0. */
static inline long time_left(TimestampTz since, int timeout)
{
	return TimestampDifferenceMilliseconds(GetCurrentTimestamp(),
	                                       TimestampTzPlusMilliseconds(since, (int64)timeout));
}

/* Sleep until our latch is set, or for @timeout ms. A cancel raises its error here. */
static inline void sleep_on_latch(long timeout, const char *wait_name)
{
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, timeout,
	          wait_event_named(wait_name));
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

#endif
