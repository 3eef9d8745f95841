/*
 * states.h: whether a process or a thread sleeps, as the kernel shows it.
 *
 * A process that has been woken shows as running from that moment, before it gets a CPU. So one
 * that shows as asleep after a send has either not been woken or has gone back to sleep.
 */
#ifndef SUPPORT_STATES_H
#define SUPPORT_STATES_H

#include <stdbool.h>
#include <sys/types.h>

enum process_state {
	BUSY, /* running, stopped, or in a wait that no signal can end */
	ASLEEP,
	ENDED
};

/* Of the main thread of @process. On Linux, any thread's id will do as well. */
enum process_state state_of(pid_t process);

/* Wait until that is ASLEEP. Fails if the process ends instead. */
void await_process_asleep(pid_t process);

/* Wait until every thread of @process, the caller apart, sleeps or has ended. */
void await_threads_asleep(pid_t process);

/* The number after @label in /proc/PID/status. Linux only. */
long status_field(pid_t process, const char *label);

#endif
