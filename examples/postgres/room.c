/*
 * room.c: waits for room on the bus as PostgreSQL expects of a backend: the wait shows in
 * pg_stat_activity, and ends on a cancel or when the postmaster dies.
 */
#include <postgres.h>

#include <storage/ipc.h>
#include <storage/pmsignal.h>

#include "membership.h"
#include "room.h"
#include "settings.h"
#include "shared.h"
#include "waits.h"

/* Room ends the library's wait at once, but a signal does not. So it waits this long at a time. */
#define SLICE_NS INT64_C(20000000)

/* A call of the library that gives -EAGAIN if there is no room for @what within @timeout. */
typedef int attempt(const void *what, int64_t timeout);

static void raise_full_bus(void)
{
	struct nudge_member_info info = {.size = sizeof info};

	shared_count(ROOM_TIMEOUTS, 1);
	if (nudge_describe(membership.bus, nudge_held_by(membership.me), &info) < 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("the bus had no room for %d ms", settings.timeout));

	/* Another program chose the name, and it need not be text in this database's encoding. */
	for (char *c = info.name; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
	        errmsg("the bus had no room for %d ms: it is held up by \"%s\", process %d",
	               settings.timeout, info.name, info.pid),
	        errhint("Have that process read its messages, or end it."));
}

static int wait_for_room(attempt *try, const void *what)
{
	TimestampTz start = GetCurrentTimestamp();
	uint32 event = wait_event_named("NudgeRoom");
	int result;

	shared_count(ROOM_WAITS, 1);
	do {
		CHECK_FOR_INTERRUPTS();
		if (!PostmasterIsAlive())
			proc_exit(1);
		if (settings.timeout && !time_left(start, settings.timeout))
			raise_full_bus();
		pgstat_report_wait_start(event);
		result = try(what, SLICE_NS);
		pgstat_report_wait_end();
	} while (result == -EAGAIN);
	return result;
}

/* The first try does not wait, so that the usual commit reads no clock and counts no wait. */
static void succeed_or_raise(attempt *try, const void *what)
{
	int result = try(what, 0);

	if (result == -EAGAIN)
		result = wait_for_room(try, what);
	if (result < 0)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
		        errmsg("cannot publish on the bus %s: %s", settings.bus,
		               nudge_strerror(result)));
}

static int try_prepare(const void *batch, int64_t timeout)
{
	return nudge_prepare(membership.me, batch, timeout);
}

static int try_gap(const void *prefix, int64_t timeout)
{
	return nudge_publish_gap(membership.me, prefix, NUDGE_PREFIX, timeout);
}

void room_prepare(const struct nudge_batch *batch)
{
	succeed_or_raise(try_prepare, batch);
}

void room_publish_gap(const char *prefix)
{
	succeed_or_raise(try_gap, prefix);
}
