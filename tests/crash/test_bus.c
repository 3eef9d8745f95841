/* SPDX-License-Identifier: MIT */
/* test_bus.c: the bus's directory and its statistics. */
#include "test_bus.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/expect.h"
#include "support/files.h"

static char directory[PATH_MAX];

struct nudge_bus *bus;
char bus_path[sizeof directory + sizeof "/bus"];

void make_bus_directory(void)
{
	make_temporary_directory(directory);
	snprintf(bus_path, sizeof bus_path, "%s/bus", directory);
}

void remove_bus_directory(void)
{
	EXPECT(remove_tree(directory));
}

bool bus_directory_is_empty(void)
{
	return count_files(directory) == 0;
}

struct nudge_stats bus_stats(void)
{
	struct nudge_stats stats = {.size = sizeof stats};

	MUST(nudge_stats_read(bus, &stats));
	return stats;
}

void expect_bus_empty(void)
{
	struct nudge_stats stats = bus_stats();

	if (stats.members || stats.blocks_held || stats.backlog_used)
		FAIL("leaked: %" PRIu64 " slots, %" PRIu64 " blocks, %" PRIu64 " bytes of backlog",
		     stats.members, stats.blocks_held, stats.backlog_used);
}
