/* members.c: the command members. It does not join, so it works on a full bus and wakes nobody. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/named_bus.h"
#include "output.h"
#include "session.h"

static const char *policy_of(const struct nudge_member_info *info)
{
	return info->flags & NUDGE_MEMBER_DROP ? "drop" : "hold";
}

static const char *latch_of(const struct nudge_member_info *info)
{
	const char *name = nudge_latch_name((int)info->latch);

	return name ? name : "unknown";
}

static void print_members_json(const struct member_row *rows, int count)
{
	putchar('[');
	for (int i = 0; i < count; i++) {
		const struct nudge_member_info *info = &rows[i].info;

		printf("%s{\"id\":%" PRIu64 ",", i ? "," : "", rows[i].id);
		print_json_text("name", info->name, strlen(info->name));
		printf(",\"pid\":%" PRId32 ",\"alive\":%s,\"latch\":\"%s\",\"policy\":\"%s\""
		       ",\"lag\":%" PRIu64 ",\"backlog\":%" PRIu64 ",\"behind\":%s}",
		       info->pid, info->alive ? "true" : "false", latch_of(info), policy_of(info),
		       info->lag, info->backlog, info->behind ? "true" : "false");
	}
	puts("]");
}

/* The name comes last, since it may hold spaces. */
static void print_members_table(const struct member_row *rows, int count)
{
	printf("%-12s %-8s %-5s %-11s %-6s %8s %9s %-6s %s\n", "ID", "PID", "ALIVE", "LATCH",
	       "POLICY", "LAG", "BACKLOG", "BEHIND", "NAME");
	for (int i = 0; i < count; i++) {
		const struct nudge_member_info *info = &rows[i].info;

		printf("%-12" PRIu64 " %-8" PRId32 " %-5s %-11s %-6s %8" PRIu64 " %9" PRIu64
		       " %-6s ",
		       rows[i].id, info->pid, info->alive ? "yes" : "no", latch_of(info),
		       policy_of(info), info->lag, info->backlog, info->behind ? "yes" : "no");
		print_text(info->name, strlen(info->name));
		putchar('\n');
	}
}

int run_members(const struct request *request)
{
	struct nudge_bus *bus = session_open(request->path);
	struct member_row *rows;

	if (!bus)
		return EXIT_FAILURE;

	int count = list_members(bus, &rows);

	if (request->given[OPT_JSON])
		print_members_json(rows, count);
	else
		print_members_table(rows, count);
	free(rows);
	return EXIT_SUCCESS;
}
