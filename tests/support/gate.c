/* gate.c: waiters sleep on a futex where there is one. */
#include "gate.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "clock.h"
#include "memory.h"

struct gate {
	atomic_int step;
	atomic_bool abandoned;
};

#ifdef SYS_futex
/* From <linux/futex.h>, which musl's compiler lacks. */
enum {
	FUTEX_WAIT,
	FUTEX_WAKE
};

static void await_change(struct gate *gate, int seen)
{
	syscall(SYS_futex, &gate->step, (long)FUTEX_WAIT, (long)seen, NULL);
}

static void announce_change(struct gate *gate)
{
	syscall(SYS_futex, &gate->step, (long)FUTEX_WAKE, (long)INT_MAX);
}
#else
static void await_change(struct gate *gate, int seen)
{
	POLL_UNTIL(gate->step != seen);
}

static void announce_change(struct gate *gate)
{
	(void)gate;
}
#endif

struct gate *gate_create(void)
{
	return shared_memory(sizeof(struct gate));
}

void gate_reach(struct gate *gate, int step)
{
	gate->step = step;
	announce_change(gate);
}

void gate_advance(struct gate *gate)
{
	gate->step++;
	announce_change(gate);
}

void gate_await(struct gate *gate, int step)
{
	for (;;) {
		int seen = gate->step;

		/* Read second, so that gate_abandon()'s step is not taken for a real one. */
		if (gate->abandoned)
			_exit(EXIT_FAILURE);
		if (seen >= step)
			return;
		await_change(gate, seen);
	}
}

void gate_abandon(struct gate *gate)
{
	gate->abandoned = true;
	gate_advance(gate);
}
