/* cpu.h: what the hot paths ask of the processor and the scheduler, in the cheapest way of each. */
#ifndef NUDGE_OS_CPU_H
#define NUDGE_OS_CPU_H

#include <urcu/arch.h>

#include "base/atomics.h"

#ifdef __APPLE__
#include <mach/mach_traps.h>
#include <mach/thread_switch.h>
#else
#include <sched.h>
#endif

/* FENCE(seq_cst). Some compilers make that an mfence, which costs twice what a whole send does. */
static inline void cpu_fence(void)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
	__asm__ volatile("lock; orl $0, -4(%%rsp)" ::: "memory", "cc");
#else
	FENCE(seq_cst);
#endif
}

/* Asks for a cache line that is about to be written. */
static inline void cpu_prefetch_for_write(const void *address)
{
#ifdef __x86_64__
	/* Compilers use this instruction only when told that the processor has it. */
	__asm__("prefetchw (%0)" ::"r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

/* Does nothing for a moment, so many @times, in the way that spares the processor. */
static inline void cpu_pause(int times)
{
	for (int i = 0; i < times; i++)
		caa_cpu_relax();
}

/* Lets another thread have this core, at no cost in priority. */
static inline void cpu_yield(void)
{
#ifdef __APPLE__
	/* Here sched_yield() drops the caller to the lowest priority for up to a time slice. */
	thread_switch(MACH_PORT_NULL, SWITCH_OPTION_NONE, 0);
#else
	sched_yield();
#endif
}

#endif
