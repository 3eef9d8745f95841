/* stats.c: the command stats. It does not join, so it works on a full bus and wakes nobody. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "common/clock.h"
#include "common/macros.h"
#include "session.h"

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
	struct nudge_bus *bus = session_open(request->path);

	if (!bus)
		return EXIT_FAILURE;

	int error = given[OPT_RESET] ? nudge_stats_reset(bus) : 0;

	for (uint64_t round = 1; error == 0; round++) {
		error = print_stats(bus, given[OPT_JSON]);
		if (!watch || round == request->value[OPT_COUNT] || fflush(stdout) != 0)
			break;
		sleep_for(interval);
		if (session_check() != EXIT_SUCCESS)
			return EXIT_FAILURE;
		if (!given[OPT_JSON])
			putchar('\n');
	}
	return error < 0 ? bus_failure("read", request->path, error) : EXIT_SUCCESS;
}
