/* process.c: process.h for macOS and the BSDs. */
#include "os/process.h"

#include <stdlib.h>

#include "os/fork.h"

void nu_process_start(void)
{
	nu_fork_track();
}

/* There is one namespace: jails hide pids, but do not renumber them. */
uint64_t nu_process_pid_space(void)
{
	return 1;
}

int nu_process_random(uint64_t *value)
{
	arc4random_buf(value, sizeof *value);
	return 0;
}
