/* counting.h: exact counts of what the calling thread does, taken with ptrace. Linux only. */
#ifndef SUPPORT_COUNTING_H
#define SUPPORT_COUNTING_H

enum unit {
	SYSTEM_CALLS,
	INSTRUCTIONS
};

/* Count what the calling thread does between these two calls. */
void start_counting(enum unit unit);
long stop_counting(void);

#endif
