/*
 * kernel.c: stand-ins for the calls that would block the one thread that runs every actor, or
 * make a run depend on more than its seed. All other calls reach the real kernel.
 * To add one, write __wrap_NAME() here and list NAME in meson.build.
 */
#include "kernel.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#include "checker.h"

long __real_syscall(long number, long a, long b, long c, long d, long e, long f);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_sched_yield(void);

static long nanoseconds;

void kernel_reset(void)
{
	nanoseconds = 0;
}

void kernel_skip_to_reminder(void)
{
	nanoseconds += 100000000;
}

/* Quick enough to end a spin, and too slow for anything that is done every so many ms. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	(void)clock;
	nanoseconds += 10000;
	*now = (struct timespec){1000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
	return 0;
}

int __wrap_sched_yield(void)
{
	checker_yield();
	return 0;
}

/* A wait never times out, so no timer can make up for a lost wake-up. */
static long futex(const uint32_t *word, int operation, uint32_t value)
{
	if (checker_actor() < 0)
		return 0;
	checker_step();
	if (operation == FUTEX_WAKE)
		return checker_wake(word);
	if (operation != FUTEX_WAIT)
		checker_fail("kernel.c lacks this futex operation");
	if (*word != value) {
		errno = EAGAIN;
		return -1;
	}
	checker_sleep(word);
	return 0;
}

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_futex)
		return futex((const uint32_t *)a, (int)b, (uint32_t)c);
	return __real_syscall(number, a, b, c, d, e, f);
}
