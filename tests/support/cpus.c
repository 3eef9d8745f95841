/* cpus.c: CPU affinity. A container may allow any subset of the machine's CPUs. */
#include "cpus.h"

#include <sched.h>

#include "expect.h"

static cpu_set_t allowed_cpus(void)
{
	cpu_set_t cpus;

	OK(sched_getaffinity(0, sizeof cpus, &cpus));
	return cpus;
}

static void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	OK(sched_setaffinity(0, sizeof cpus, &cpus));
}

unsigned count_cpus(void)
{
	cpu_set_t cpus = allowed_cpus();

	return CPU_COUNT(&cpus);
}

void pin_to_cpu(unsigned nth)
{
	cpu_set_t cpus = allowed_cpus();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && nth-- == 0)
			pin(cpu);
}

void pin_to_present_cpu(void)
{
	pin(sched_getcpu());
}
