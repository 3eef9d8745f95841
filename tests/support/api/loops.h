/* loops.h: the event loops in which a host may poll an fd, behind one signature. */
#ifndef SUPPORT_API_LOOPS_H
#define SUPPORT_API_LOOPS_H

#include <stdbool.h>

struct loop {
	const char *name;
	/* Make the process's one loop, with @fd in it. Skips the test if there is no such loop. */
	void (*watch)(int fd);
	/* Run it once, sleeping for an event if @wait. Return: did it report the fd? */
	bool (*turn)(bool wait);
};

/* For EACH(). */
extern const struct loop loops[7];

/* Of the loop in `row`: have it watch a member's @fd; does it call the host now; wait until so. */
void loop_watch(int fd);
bool loop_calls(void);
void await_loop(void);

#endif
