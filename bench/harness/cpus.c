/* cpus.c: counts processors and pins threads, within the affinity that was inherited. */
#include "cpus.h"

#include <sched.h>
#include <stdlib.h>

#include "fatal.h"

static cpu_set_t usable(void)
{
	cpu_set_t set;

	if (sched_getaffinity(0, sizeof set, &set) != 0)
		fatal_errno("sched_getaffinity");
	return set;
}

int cpus_count(void)
{
	cpu_set_t set = usable();

	return CPU_COUNT(&set);
}

void cpus_pin(int index)
{
	cpu_set_t set = usable();
	int to_skip = index % CPU_COUNT(&set), cpu = 0;

	while (!CPU_ISSET(cpu, &set) || to_skip-- > 0)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof set, &set) != 0)
		fatal_errno("sched_setaffinity");
}
