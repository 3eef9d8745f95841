/*
 * futex.c: the latch that sleeps on the sleep word itself. A waker changes the word before its
 * system call, so the kernel's own test of it stops a sleep that begins too late.
 */
#include "os/futex.h"

#include "latch/sleeper.h"

static int futex_open(struct sleeper *sleeper)
{
	(void)sleeper;
	return 0;
}

static int futex_wake(struct nudge_bus *bus, nudge_id id)
{
	return nu_futex_wake(&slot_of(bus, id)->sleep);
}

static int futex_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	return nu_futex_wait(&sleeper->seat->slot->sleep, armed, deadline);
}

const struct latch nu_latch_futex = {
	.open = futex_open,
	.wake = futex_wake,
	.block = futex_block,
};
