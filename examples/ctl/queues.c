/* queues.c: the command queues. It does not join, so it works on a full bus and wakes nobody. */
#include <inttypes.h>
#include <nudge_jobs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "output.h"
#include "session.h"

static void print_json(const struct nudge_queue_info *info, uint32_t capacity)
{
	putchar('{');
	print_json_text("name", info->name, strlen(info->name));
	printf(",\"waiting\":%" PRIu32 ",\"held\":%" PRIu32 ",\"capacity\":%" PRIu32
	       ",\"workers\":%" PRIu32 ",\"idle\":%" PRIu32 "}",
	       info->waiting, info->held, capacity, info->workers, info->idle);
}

/* The name comes last, since it may hold spaces. */
static void print_row(const struct nudge_queue_info *info, uint32_t capacity)
{
	printf("%8" PRIu32 " %8" PRIu32 " %8" PRIu32 " %8" PRIu32 " %8" PRIu32 " ", info->waiting,
	       info->held, capacity, info->workers, info->idle);
	print_text(info->name, strlen(info->name));
	putchar('\n');
}

int run_queues(const struct request *request)
{
	struct nudge_bus *bus = session_open(request->path);
	struct nudge_bus_options limits = NUDGE_BUS_OPTIONS_INIT;
	struct nudge_queue_info info = NUDGE_QUEUE_INFO_INIT;
	bool json = request->given[OPT_JSON];

	if (!bus)
		return EXIT_FAILURE;
	nudge_bus_limits(bus, &limits);
	fputs(json ? "[" : " WAITING     HELD CAPACITY  WORKERS     IDLE NAME\n", stdout);
	for (uint32_t index = 0, shown = 0; index < limits.queues; index++) {
		if (nudge_queue_describe(bus, index, &info) < 0)
			continue;
		if (json && shown++)
			putchar(',');
		(json ? print_json : print_row)(&info, limits.queue_jobs);
	}
	if (json)
		puts("]");
	return EXIT_SUCCESS;
}
