/*
 * stats.c: the row of the view nudge.stats: the extension's counters, then the bus's. Each is read
 * by itself, so they need not agree. pg_nudge--1.0.sql has their order, and who may see them.
 */
#include <postgres.h>

#include <access/htup_details.h>
#include <fmgr.h>
#include <funcapi.h>

#include "settings.h"
#include "shared.h"

PGDLLEXPORT Datum pg_nudge_read_stats(PG_FUNCTION_ARGS);
PG_FUNCTION_INFO_V1(pg_nudge_read_stats);

/* Through a handle of its own, so that a session that only watches keeps nothing of the bus. */
static bool read_bus(struct nudge_stats *stats)
{
	struct nudge_bus_options options = {.size = sizeof options, .flags = NUDGE_BUS_EXISTING};
	struct nudge_bus *bus = NULL;
	bool read = nudge_bus_open(settings.bus, &options, &bus) == 0 &&
	            nudge_stats_read(bus, stats) == 0;

	nudge_bus_close(bus);
	return read;
}

Datum pg_nudge_read_stats(PG_FUNCTION_ARGS)
{
	struct nudge_stats stats = {.size = sizeof stats};
	bool has_bus = read_bus(&stats);
	const uint64_t of_bus[] = {
		stats.members,           stats.queue_used,          stats.queue_capacity,
		stats.backlog_used,      stats.signaled_needed,     stats.signaled_uncertain,
		stats.avoided_wakeups,   stats.already_advancing,   stats.already_ahead,
		stats.necessary_wakeups, stats.unnecessary_wakeups, stats.wake_calls,
	};
	enum {
		COLUMNS = COUNTERS + lengthof(of_bus)
	};
	Datum values[COLUMNS];
	bool nulls[COLUMNS];
	TupleDesc columns;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
	    columns->natts != COLUMNS)
		elog(ERROR, "nudge.read_stats() is declared for another version of pg_nudge");
	for (int i = 0; i < COLUMNS; i++) {
		values[i] = Int64GetDatum(i < COUNTERS ? pg_atomic_read_u64(&shared->counters[i])
		                                       : of_bus[i - COUNTERS]);
		nulls[i] = i >= COUNTERS && !has_bus;
	}
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}
