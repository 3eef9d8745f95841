/* trace.h: what a process really does, as ptrace on Linux sees it. */
#ifndef TRACE_H
#define TRACE_H

#include "harness.h"

enum unit {
	SYSTEM_CALLS,
	INSTRUCTIONS
};

/* Count what the calling thread does between these two calls. */
void start_counting(enum unit unit);
long stop_counting(void);

/* In a child, in place of ready(): go no further than the parent says. */
void ready_to_be_traced(const struct nudge_member *me);

/* Run such a child until it is about to make a system call. Returns that call's number. */
long run_to_system_call(const struct peer *peer);

/* Likewise, until the call that would wake somebody. */
void run_to_wake_up(const struct peer *peer);

void stop_tracing(const struct peer *peer);

#endif
