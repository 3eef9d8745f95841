/*
 * counting.c: a thread forks a tracer for itself.
 * The thread stands still whenever the tracer looks at the shared phase, so the count is exact.
 */
#include "counting.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "children.h"
#include "expect.h"
#include "gate.h"
#include "memory.h"
#include "trace.h"

enum phase {
	STARTING,
	COUNTING,
	DONE
};

static struct meter {
	_Atomic enum phase phase;
	atomic_long count;
} * meter;
static pid_t tracer;

/* Run @thread to its next halt. Returns whether that is worth one @unit. */
static bool advance(pid_t thread, enum unit unit)
{
	if (unit == SYSTEM_CALLS)
		return trace_to_kernel_boundary(thread) >= 0;
	EXPECT_EQ(trace_step(thread), SIGTRAP);
	return true;
}

void start_counting(enum unit unit)
{
	pid_t thread = (pid_t)syscall(SYS_gettid);
	struct gate *seized = gate_create();

	meter = shared_memory(sizeof *meter);
	prctl(PR_SET_PTRACER, (long)getpid()); /* fails where there is no Yama to ask */
	tracer = fork_child();
	if (tracer == 0) {
		trace_seize(thread);
		gate_reach(seized, 1);
		while (meter->phase != DONE)
			if (advance(thread, unit) && meter->phase == COUNTING)
				meter->count++;
		trace_release(thread);
		_exit(EXIT_SUCCESS);
	}
	gate_await(seized, 1);
	meter->phase = COUNTING;
}

long stop_counting(void)
{
	meter->phase = DONE;
	await_success(tracer);
	return meter->count;
}
