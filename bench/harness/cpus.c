/* cpus.c: counts processors and pins threads, within the affinity that was inherited. */
#include "cpus.h"

#include <err.h>
#include <sched.h>
#include <stdlib.h>

static cpu_set_t usable(void)
{
	cpu_set_t set;

	if (sched_getaffinity(0, sizeof set, &set) != 0)
		err(EXIT_FAILURE, "sched_getaffinity");
	return set;
}

int processor_count(void)
{
	cpu_set_t set = usable();

	return CPU_COUNT(&set);
}

void pin_to_processor(int index)
{
	cpu_set_t set = usable();
	int to_pass = index % CPU_COUNT(&set), cpu = 0;

	while (!CPU_ISSET(cpu, &set) || to_pass-- > 0)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof set, &set) != 0)
		err(EXIT_FAILURE, "sched_setaffinity");
}
