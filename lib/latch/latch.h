/*
 * latch.h: the ways to put a member to sleep and to wake it, behind one table.
 *
 * Each back end is one file that defines a struct latch. Shared memory holds only a latch's
 * number, an enum nudge_latch, since a pointer means nothing to another process.
 */
#ifndef NUDGE_LATCH_LATCH_H
#define NUDGE_LATCH_LATCH_H

#include "bus/bus.h"
#include "latch/sleep.h"

struct sleeper;

/*
 * Any of these may change errno. The caller of open, wake, wake_self or drain disables cancellation
 * first. Any thread of any process may call wake.
 */
struct latch {
	/* Sets up the member's side, with the sleeper's fd if there is one. */
	int (*open)(struct sleeper *sleeper);
	/* Optional. Also called in a child, for its parent's member. */
	void (*close)(struct sleeper *sleeper);
	/* Async-signal-safe. Ends the block of @id, even one that is only about to begin. */
	int (*wake)(struct nudge_bus *bus, nudge_id id);
	/* Optional. Takes wake's place when the member wakes itself and has a surer way. */
	int (*wake_self)(const struct sleeper *sleeper);
	/* Sleeps on the arming @armed, and uses up the wake-up. 0 does not mean there was one. */
	int (*block)(struct sleeper *sleeper, uint32_t armed, int64_t deadline);
	/* For a latch that has an fd. Async-signal-safe. Makes that @fd no longer readable. */
	void (*drain)(int fd);

	/* A wake-up is an edge even if the fd is readable already. */
	bool every_wake_is_edge;
	/* The wake-up is a signal. */
	bool uses_signal;
	/* That signal runs a handler, whatever the member is doing. */
	bool interrupts;
};

#define LATCH_KINDS (NUDGE_LATCH_KQUEUE + 1)
_Static_assert(LATCH_KINDS - 1 <= FIELD_MAX(SLEEP_LATCH), "the sleep word can name every latch");

/* The back ends that every platform has. */
extern const struct latch nu_latch_fifo, nu_latch_signal, nu_latch_host_signal;

/* From linux/table.c or bsd/table.c. It has NULL for those that the platform lacks. */
extern const struct latch *const nu_latch_table[LATCH_KINDS];

/* The back end of @kind, which may be any number, or NULL. */
static inline const struct latch *latch_of_kind(uint32_t kind)
{
	return kind < LATCH_KINDS ? nu_latch_table[kind] : NULL;
}

#endif
