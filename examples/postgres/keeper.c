/*
 * keeper.c: stays on whichever bus is at nudge.bus, and publishes gaps for whole databases.
 *
 * A gap that is owed is never forgotten. It is in shared->gap_owed, or in the keeper's own list
 * until the bus takes it. Both die with a process, so each join owes every database a gap anew.
 */
#include <postgres.h>

#include <access/heapam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <catalog/pg_database.h>
#include <postmaster/bgworker.h>
#include <postmaster/interrupt.h>
#include <tcop/tcopprot.h>
#include <utils/guc.h>
#include <utils/memutils.h>

#include "common/channel_name.h"
#include "keeper.h"
#include "membership.h"
#include "settings.h"
#include "shared.h"
#include "waits.h"

#define KEEPER_NAME "pg_nudge keeper"
/* In shared->gap_owed, which holds one Oid, for when several are owed. */
#define EVERY_DATABASE OID_MAX

enum {
	ROUND_MS = 1000,   /* nothing tells it that the bus was replaced, so it looks this often */
	START_POLL_MS = 5, /* the keeper does not know who waits for its start, and wakes nobody */
};

struct gap {
	char prefix[MAX_DATABASE_PREFIX + 1];
	bool refused; /* and logged, which is done only once */
};

static List *gaps;              /* that are owed and not yet published */
static bool must_rejoin = true; /* we are no member, or the bus has given an error */

PGDLLEXPORT void pg_nudge_keeper(Datum unused);

/* == In the postmaster and the backends == */

/* A standby has no keeper until it is promoted, so it leaves the bus alone. */
void keeper_register(void)
{
	BackgroundWorker worker = {
		.bgw_name = KEEPER_NAME,
		.bgw_type = KEEPER_NAME,
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = 1,
		.bgw_library_name = "pg_nudge",
		.bgw_function_name = "pg_nudge_keeper",
	};

	RegisterBackgroundWorker(&worker);
}

uint32 keeper_await(void)
{
	TimestampTz start = GetCurrentTimestamp();
	uint32 era;

	while (!(era = pg_atomic_read_u32(&shared->era))) {
		if (settings.timeout && !time_left(start, settings.timeout))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			        errmsg("the background worker \"" KEEPER_NAME "\" has not started"),
			        errhint("It needs one of max_worker_processes."));
		sleep_on_latch(START_POLL_MS, "NudgeStart");
	}
	return era;
}

void keeper_owe_gap(void)
{
	uint32 owed = InvalidOid;

	if (!pg_atomic_compare_exchange_u32(&shared->gap_owed, &owed, MyDatabaseId) &&
	    owed != MyDatabaseId)
		pg_atomic_exchange_u32(&shared->gap_owed, EVERY_DATABASE);

	/* If that keeper has gone, this wakes a stranger for nothing, and the next one looks. */
	uint32 keeper = pg_atomic_read_u32(&shared->keeper);

	if (keeper)
		SetLatch(&proc_of(keeper - 1)->procLatch);
}

/* == In the keeper == */

/* One gap for a database is enough, however often it has come to be owed. */
static void add_gap(const char *database)
{
	struct gap gap = {0};
	ListCell *cell;

	database_prefix(gap.prefix, database);
	foreach(cell, gaps)
		if (strcmp(((struct gap *)lfirst(cell))->prefix, gap.prefix) == 0)
			return;

	MemoryContext before = MemoryContextSwitchTo(TopMemoryContext);

	gaps = lappend(gaps, memcpy(palloc(sizeof gap), &gap, sizeof gap));
	MemoryContextSwitchTo(before);
}

/* A backend has room only for an Oid, and the channels go by the database's name. */
static void add_gaps(Oid owed)
{
	StartTransactionCommand();

	Relation databases = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(databases, 0, NULL);

	for (HeapTuple row; (row = heap_getnext(scan, ForwardScanDirection));) {
		Form_pg_database database = (Form_pg_database)GETSTRUCT(row);

		if (owed == EVERY_DATABASE || owed == database->oid)
			add_gap(NameStr(database->datname));
	}
	table_endscan(scan);
	table_close(databases, AccessShareLock);
	CommitTransactionCommand();
}

/* One that is refused stays for the next round, so that it holds up no other database. */
static void publish_gaps(void)
{
	ListCell *cell;

	foreach(cell, gaps) {
		struct gap *gap = lfirst(cell);
		int result = nudge_publish_gap(membership.me, gap->prefix, NUDGE_PREFIX, 0);

		if (result >= 0) {
			gaps = foreach_delete_current(gaps, cell);
			pfree(gap);
			continue;
		}
		if (!gap->refused)
			ereport(LOG, errmsg("the gap for %s has to wait: %s", gap->prefix,
			                    nudge_strerror(result)));
		gap->refused = true;
		must_rejoin |= result != -EAGAIN;
	}
}

static void warn_if_small(void)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	uint32 wanted = settings_bus_options().members;

	if (nudge_bus_limits(membership.bus, &limits) == 0 && limits.members < wanted)
		ereport(WARNING,
		        errmsg("the bus %s has %u slots, and this server's settings ask for %u",
		               settings.bus, limits.members, wanted),
		        errhint("Remove the bus, and the server makes a larger one."));
}

/* Returns whether we are on the bus. */
static bool rejoin(void)
{
	static int last_error;
	int error = membership_renew(KEEPER_NAME);
	bool changed = !error || error != last_error; /* a failure that repeats is no news */

	/*
	 * Backends must leave the old bus too, even if we cannot join the new one. The era rises
	 * before the gaps go out, so a commit that went to an old bus either came before them, or
	 * sees the new era and asks for another. Only the first era begins after its gaps: backends
	 * are waiting for it, and have no bus yet.
	 */
	if (changed && pg_atomic_read_u32(&shared->era))
		pg_atomic_fetch_add_u32(&shared->era, 1);
	if (changed && error)
		membership_report(WARNING, error);
	last_error = error;
	must_rejoin = error != 0;
	if (error)
		return false;
	ereport(LOG, errmsg("pg_nudge publishes on the bus %s", settings.bus));
	warn_if_small();
	add_gaps(EVERY_DATABASE);
	return true;
}

static void do_round(void)
{
	if ((must_rejoin || nudge_bus_stale(membership.bus) > 0) && !rejoin())
		return;

	Oid owed = pg_atomic_exchange_u32(&shared->gap_owed, InvalidOid);

	if (owed != InvalidOid)
		add_gaps(owed);
	publish_gaps();
}

void pg_nudge_keeper(Datum unused)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	/* With no database, it can read the list of them and is in the way of no DROP DATABASE. */
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	pg_atomic_exchange_u32(&shared->keeper, my_backend_number() + 1);

	for (;;) {
		uint32 not_started = 0;

		do_round();
		/* Even with no bus, so that backends try for themselves and can tell the cause. */
		pg_atomic_compare_exchange_u32(&shared->era, &not_started, 1);
		sleep_on_latch(ROUND_MS, "NudgeKeeper");
		if (ConfigReloadPending) {
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}
}
