/* module.c: what the postmaster does when it loads pg_nudge. It never opens the bus itself. */
#include <postgres.h>

#include <fmgr.h>
#include <miscadmin.h>

#include "keeper.h"
#include "settings.h"
#include "shared.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void _PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		        errmsg("pg_nudge was not loaded when the server started"),
		        errhint("Add it to shared_preload_libraries, set nudge.bus, and restart."));
	settings_define();
	shared_request();
	keeper_register();
}
