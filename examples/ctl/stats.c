/* stats.c: the command stats. It does not join, so it works on a full bus and wakes nobody. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "common/bus_figures.h"
#include "common/clock.h"
#include "common/macros.h"
#include "output.h"
#include "session.h"

static void print_metrics(const struct bus_figure figures[BUS_FIGURES], const char *path)
{
	struct buffer text = {0};

	bus_figures_export(&text, figures, path);
	fwrite(text.data, 1, text.size, stdout);
	buffer_free(&text);
}

static int print_stats(const struct nudge_bus *bus, const struct request *request)
{
	struct bus_figure figures[BUS_FIGURES];
	bool json = request->given[OPT_JSON];
	int error = bus_figures_read(bus, figures);

	if (error < 0)
		return error;
	if (request->given[OPT_PROMETHEUS]) {
		print_metrics(figures, request->path);
		return 0;
	}
	for (size_t i = 0; i < BUS_FIGURES; i++) {
		if (json)
			printf("%c\"%s\":%" PRIu64, i ? ',' : '{', figures[i].name,
			       figures[i].value);
		else
			printf("%-20s %" PRIu64 "\n", figures[i].name, figures[i].value);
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

	if (given[OPT_PROMETHEUS] && (watch || given[OPT_JSON]))
		return complain(EXIT_USAGE,
		                "--prometheus prints its own format, once: leave out %s",
		                watch ? "--watch, --interval and --count" : "--json");

	struct nudge_bus *bus = session_open(request->path);

	if (!bus)
		return EXIT_FAILURE;

	int error = given[OPT_RESET] ? nudge_stats_reset(bus) : 0;

	for (uint64_t round = 1; error == 0; round++) {
		error = print_stats(bus, request);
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
