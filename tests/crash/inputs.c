/* SPDX-License-Identifier: MIT */
/* inputs.c: a clock_gettime() and a getentropy() that all of a trial's processes share. */
#include "inputs.h"

#include <stdatomic.h>
#include <time.h>

#include "support/memory.h"
#include "support/random.h"

static struct {
	_Atomic uint64_t milliseconds;
	uint64_t rng;
} * inputs;

void inputs_open(void)
{
	inputs = shared_memory(sizeof *inputs);
	inputs->milliseconds = 1000000;
}

void advance_clock(int milliseconds)
{
	inputs->milliseconds += milliseconds;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t now = inputs->milliseconds;

	(void)clock;
	*time = (struct timespec){.tv_sec = (time_t)(now / 1000),
	                          .tv_nsec = (long)(now % 1000 * 1000000)};
	return 0;
}

int __wrap_getentropy(void *buffer, size_t size);
int __wrap_getentropy(void *buffer, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)buffer)[i] = random_below(&inputs->rng, 256);
	return 0;
}
