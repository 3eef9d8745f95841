/* process.h: facts about the calling process. */
#ifndef NUDGE_OS_PROCESS_H
#define NUDGE_OS_PROCESS_H

#include <stdint.h>

/* Sets up what the library keeps for the whole process. Every way to a bus calls it first. */
void nu_process_start(void);

/*
 * Names this process's pid namespace, or is 0 if that cannot be told. A pid means something only
 * to a process with the same answer. Async-signal-safe.
 */
uint64_t nu_process_pid_space(void);

/* Fills in @value with random bits. Returns 0 or a negative errno. */
int nu_process_random(uint64_t *value);

#endif
