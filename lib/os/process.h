/* process.h: facts about the calling process. */
#ifndef NUDGE_OS_PROCESS_H
#define NUDGE_OS_PROCESS_H

#include <stdint.h>

/*
 * Installs the process's fork hooks, once. Any thread may call it. A public call that makes a
 * handle or removes a bus must do so before it uses fork.h or nu_process_pid_space().
 */
void nu_process_start(void);

/*
 * Names this process's pid namespace, or is 0 if that cannot be told. A pid means something only
 * to a process with the same answer. Async-signal-safe, but may change errno.
 */
uint64_t nu_process_pid_space(void);

/* Fills in @value with random bits. Returns 0 or a negative errno. */
int nu_process_random(uint64_t *value);

#endif
