/* bus.c: gives each trial a fresh bus, which its processes inherit. */
#include "bus.h"

#include <errno.h>

#include "children.h"
#include "crew.h"

#define DEFAULT_MEMBERS 256 /* libnudge's own default, which .members = 0 selects */

struct nudge_bus *bus;

static void bus_close(void)
{
	nudge_bus_close(bus);
	bus = NULL;
}

void bus_create(int members, uint32_t flags)
{
	struct nudge_bus_options wanted = {
		.size = sizeof wanted,
		.flags = flags,
		.members = members > DEFAULT_MEMBERS ? members : 0,
	};

	must(nudge_bus_create(&wanted, &bus), "nudge_bus_create");
	children_on_stop(bus_close);
}

struct nudge_member *bus_join(int latch, uint32_t flags)
{
	struct nudge_member_options wanted = {
		.size = sizeof wanted, .flags = flags, .latch = latch};
	struct nudge_member *me;
	int result = nudge_join(bus, &wanted, &me);

	if (result == -ENOTSUP)
		crew_skip("this platform lacks the latch");
	must(result, "nudge_join");
	return me;
}

struct nudge_stats bus_stats(void)
{
	struct nudge_stats stats = {.size = sizeof stats};

	must(nudge_stats_read(bus, &stats), "nudge_stats_read");
	return stats;
}
