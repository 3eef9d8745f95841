/* settings.c: defines the parameters, and sizes the bus from them. */
#include <postgres.h>

#include <grp.h>
#include <limits.h>
#include <miscadmin.h>
#include <utils/guc.h>

#include "settings.h"

enum {
	MAX_MEMBERS = 32768, /* the library's limit for any bus */
};

struct settings settings;
static gid_t group_id; /* looked up once, by the postmaster, whose children inherit it */

static void check_settings(void)
{
	if (!is_absolute_path(settings.bus))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("nudge.bus must be an absolute path, and is \"%s\"", settings.bus),
		        errhint("Name a directory on a tmpfs, such as /run/postgresql/bus."));
	if (!*settings.group)
		return;

	const struct group *group = getgrnam(settings.group);

	if (!group)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("nudge.group is \"%s\", and there is no such group",
		               settings.group));
	group_id = group->gr_gid;
}

void settings_define(void)
{
	DefineCustomStringVariable("nudge.bus", "The directory of the bus.", NULL, &settings.bus,
	                           "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
	DefineCustomStringVariable("nudge.group", "The system group that shares the bus.", NULL,
	                           &settings.group, "", PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("nudge.listeners", "Slots of a new bus for other programs.", NULL,
	                        &settings.listeners, 256, 1, MAX_MEMBERS, PGC_POSTMASTER, 0, NULL,
	                        NULL, NULL);
	DefineCustomIntVariable("nudge.max_batch", "What one transaction may send on a new bus.",
	                        NULL, &settings.max_batch, 4 * 1024, 128, 64 * 1024, PGC_POSTMASTER,
	                        GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("nudge.timeout", "How long a commit waits for room on the bus.",
	                        "0 means no limit.", &settings.timeout, 10000, 0, INT_MAX,
	                        PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	/* Running out of this one gives everybody's listeners a gap, so it is not the user's. */
	DefineCustomIntVariable("nudge.order_timeout",
	                        "How long a commit waits for an earlier one to be announced.", NULL,
	                        &settings.order_timeout, 1000, 1, INT_MAX, PGC_SUSET, GUC_UNIT_MS,
	                        NULL, NULL, NULL);
	MarkGUCPrefixReserved("nudge");
	check_settings();
}

struct nudge_bus_options settings_bus_options(void)
{
	return (struct nudge_bus_options){
		.size = sizeof(struct nudge_bus_options),
		.flags = *settings.group ? NUDGE_BUS_GROUP : 0,
		.mode = *settings.group ? 0660 : 0600,
		.group = group_id,
		/* Any backend or worker may notify, and keeps its slot until it exits. */
		.members = Min(MaxBackends + settings.listeners, MAX_MEMBERS),
		.max_batch = settings.max_batch * 1024,
	};
}
