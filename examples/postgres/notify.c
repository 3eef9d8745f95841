/*
 * notify.c: the SQL functions nudge.notify() and nudge.notify_change(), which any role may call.
 * They publish nothing: they check their text, make it UTF-8, and hand it to transaction.c.
 */
#include <postgres.h>

#include <access/parallel.h>
#include <commands/trigger.h>
#include <executor/spi.h>
#include <fmgr.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/builtins.h>
#include <utils/rel.h>

#include "common/channel_name.h"
#include "transaction.h"

enum {
	MAX_PAYLOAD = 7999, /* bytes in the database's encoding, as for pg_notify() */
};

PGDLLEXPORT Datum pg_nudge_notify(PG_FUNCTION_ARGS);
PGDLLEXPORT Datum pg_nudge_notify_change(PG_FUNCTION_ARGS);
PG_FUNCTION_INFO_V1(pg_nudge_notify);
PG_FUNCTION_INFO_V1(pg_nudge_notify_change);

/* SQL_ASCII cannot be converted. Its bytes must be UTF-8 already, or this raises an error. */
static const char *in_utf8(const char *string)
{
	return pg_server_to_any(string, (int)strlen(string), PG_UTF8);
}

static void notify(const char *channel, const char *payload)
{
	/* A standby has no keeper, and a parallel worker has no commit of its own. */
	PreventCommandDuringRecovery("nudge.notify()");
	if (IsParallelWorker())
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
		        errmsg("a parallel worker cannot notify"));

	/* The name's limit is on its UTF-8, since that is what a listener must be able to say. */
	channel = in_utf8(channel);
	if (!*channel || strlen(channel) > MAX_SQL_NAME)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("a channel's name must have 1 to %d bytes, and this has %zu",
		               MAX_SQL_NAME, strlen(channel)));
	if (strlen(payload) > MAX_PAYLOAD)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("a payload may have %d bytes, and this has %zu", MAX_PAYLOAD,
		               strlen(payload)));

	/* Single-user mode has no keeper. The gap of the next start covers what it changes. */
	if (IsUnderPostmaster)
		transaction_add(channel, in_utf8(payload));
}

/* NULL is empty, as for pg_notify(). */
static const char *text_argument(FunctionCallInfo fcinfo, int n)
{
	return PG_ARGISNULL(n) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(n));
}

Datum pg_nudge_notify(PG_FUNCTION_ARGS)
{
	notify(text_argument(fcinfo, 0), text_argument(fcinfo, 1));
	PG_RETURN_VOID();
}

/* CREATE TRIGGER does not ask the function, so a mistake shows only when the trigger fires. */
static void check_trigger(const TriggerData *data)
{
	const Trigger *trigger = data->tg_trigger;
	const char *need = NULL;

	if (!TRIGGER_FIRED_AFTER(data->tg_event))
		need = "must fire AFTER the change";
	else if (trigger->tgnargs < 1 || trigger->tgnargs > 2)
		need = "must give nudge.notify_change() a channel, and at most one column";
	else if (trigger->tgnargs == 2 && !TRIGGER_FIRED_FOR_ROW(data->tg_event))
		need = "names a column, and so must fire FOR EACH ROW";
	if (need)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
		        errmsg("trigger \"%s\" %s", trigger->tgname, need));
}

/* The trigger's arguments are the channel, and the column whose text is the payload. */
static void notify_of_row(const TriggerData *data, HeapTuple row)
{
	const Trigger *trigger = data->tg_trigger;
	TupleDesc columns = RelationGetDescr(data->tg_relation);
	int number = SPI_fnumber(columns, trigger->tgargs[1]);

	/* A system column's number is negative. A virtual one's value is not in a trigger's row. */
	if (number <= 0 || TupleDescAttr(columns, number - 1)->attgenerated == 'v')
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
		        errmsg("trigger \"%s\" names \"%s\", which is no stored column of \"%s\"",
		               trigger->tgname, trigger->tgargs[1],
		               RelationGetRelationName(data->tg_relation)));

	const char *value = SPI_getvalue(row, columns, number);

	notify(trigger->tgargs[0], value ? value : "");
}

Datum pg_nudge_notify_change(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
		        errmsg("only a trigger can call nudge.notify_change()"));

	const TriggerData *data = (const TriggerData *)fcinfo->context;

	check_trigger(data);
	if (data->tg_trigger->tgnargs == 1) {
		notify(data->tg_trigger->tgargs[0], "");
	} else {
		notify_of_row(data, data->tg_trigtuple);
		/* If the value is the same as before, the batch folds this one away. */
		if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
			notify_of_row(data, data->tg_newtuple);
	}
	return PointerGetDatum(NULL);
}
