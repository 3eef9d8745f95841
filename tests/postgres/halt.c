/*
 * halt.c: a module that stops its backend at a chosen step of the next commit.
 *
 * halt_at() must be called before the session first notifies. The newest hook runs first, so
 * these then run after pg_nudge's.
 */
#include <postgres.h>

#include <access/xact.h>
#include <fmgr.h>
#include <miscadmin.h>
#include <signal.h>
#include <utils/builtins.h>
#include <utils/resowner.h>

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(halt_at);

static char wanted[NAMEDATALEN];

static void reach(const char *step)
{
	if (strcmp(step, wanted) != 0)
		return;
	*wanted = '\0';
	raise(SIGSTOP);
	CHECK_FOR_INTERRUPTS();
}

static void on_transaction(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_COMMIT)
		reach("prepared");
	if (event == XACT_EVENT_COMMIT)
		reach("visible");
}

static void on_release(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	if (is_commit && is_top_level && phase == RESOURCE_RELEASE_LOCKS)
		reach("unlocked");
}

Datum halt_at(PG_FUNCTION_ARGS)
{
	RegisterXactCallback(on_transaction, NULL);
	RegisterResourceReleaseCallback(on_release, NULL);
	text_to_cstring_buffer(PG_GETARG_TEXT_PP(0), wanted, sizeof wanted);
	PG_RETURN_VOID();
}
