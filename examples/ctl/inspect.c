/* SPDX-License-Identifier: MIT */
/*
 * inspect.c: members and stats. They only read, so they work on a full bus and wake nobody.
 */
#include "ctl.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

int list_members(const struct nudge_bus *bus, struct member_row **rows)
{
	struct nudge_bus_options limits = {.size = sizeof limits};

	nudge_bus_limits(bus, &limits);

	nudge_id *ids = calloc(limits.members, sizeof *ids);
	int count = 0;

	*rows = ids ? calloc(limits.members, sizeof **rows) : NULL;
	if (!*rows) {
		free(ids);
		complain(0, "out of memory");
		return -1;
	}
	for (int i = 0, listed = nudge_members(bus, ids, limits.members); i < listed; i++) {
		struct member_row *row = &(*rows)[count];

		*row = (struct member_row){.id = ids[i], .info.size = sizeof row->info};
		if (nudge_describe(bus, row->id, &row->info) == 0) /* or it has just left */
			count++;
	}
	free(ids);
	return count;
}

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
		print_escaped(stdout, info->name, strlen(info->name));
		putchar('\n');
	}
}

int run_members(const struct request *request)
{
	struct nudge_bus *bus = session_open(request->path);
	struct member_row *rows;
	int count = bus ? list_members(bus, &rows) : -1;

	if (count < 0)
		return EXIT_FAILURE;
	if (request->given[OPT_JSON])
		print_members_json(rows, count);
	else
		print_members_table(rows, count);
	free(rows);
	return EXIT_SUCCESS;
}

static int print_stats(const struct nudge_bus *bus, bool json)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	struct nudge_stats stats = {.size = sizeof stats};
	int error = nudge_stats_read(bus, &stats);

	if (error < 0)
		return error;
	nudge_bus_limits(bus, &limits);

	const struct {
		const char *name;
		uint64_t value;
	} fields[] = {
		{"members", stats.members},
		{"position", stats.position},
		{"queue_used", stats.queue_used},
		{"queue_capacity", stats.queue_capacity},
		{"backlog_used", stats.backlog_used},
		{"blocks_held", stats.blocks_held},
		{"wake_calls", stats.wake_calls},
		{"necessary_wakeups", stats.necessary_wakeups},
		{"unnecessary_wakeups", stats.unnecessary_wakeups},
		{"signaled_needed", stats.signaled_needed},
		{"signaled_uncertain", stats.signaled_uncertain},
		{"avoided_wakeups", stats.avoided_wakeups},
		{"already_advancing", stats.already_advancing},
		{"already_ahead", stats.already_ahead},
		{"max_members", limits.members},
		{"subscriptions", limits.subscriptions},
		{"max_payload", limits.max_payload},
		{"max_batch", limits.max_batch},
		{"queue_size", limits.queue_size},
		{"backlog_limit", limits.backlog_limit},
		{"backlog_size", limits.backlog_size},
	};

	for (size_t i = 0; i < COUNT(fields); i++) {
		if (json)
			printf("%c\"%s\":%" PRIu64, i ? ',' : '{', fields[i].name, fields[i].value);
		else
			printf("%-20s %" PRIu64 "\n", fields[i].name, fields[i].value);
	}
	if (json)
		puts("}");
	return 0;
}

int run_stats(const struct request *request)
{
	const char *const *given = request->given;
	bool watch = given[OPT_WATCH] || given[OPT_INTERVAL] || given[OPT_COUNT];
	int64_t interval = given[OPT_INTERVAL] ? (int64_t)request->value[OPT_INTERVAL] : SECOND;
	struct timespec pause = {.tv_sec = interval / SECOND, .tv_nsec = interval % SECOND};
	struct nudge_bus *bus = session_open(request->path);

	if (!bus)
		return EXIT_FAILURE;

	int error = given[OPT_RESET] ? nudge_stats_reset(bus) : 0;

	for (uint64_t round = 1; error == 0; round++) {
		error = print_stats(bus, given[OPT_JSON]);
		if (!watch || round == request->value[OPT_COUNT] || fflush(stdout) != 0)
			break;
		nanosleep(&pause, NULL);
		if (session_check() != EXIT_SUCCESS)
			return EXIT_FAILURE;
		if (!given[OPT_JSON])
			putchar('\n');
	}
	return error < 0 ? bus_failure("read", request->path, error) : EXIT_SUCCESS;
}
