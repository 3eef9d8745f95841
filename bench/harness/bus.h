/* bus.h: the bus of one trial, for code that treats every error as the end. */
#ifndef BENCH_BUS_H
#define BENCH_BUS_H

#include <nudge.h>

#include "fatal.h"

/* NULL in a trial that has made none. */
extern struct nudge_bus *bus;

/* Make `bus`, with the default options but for @flags and room for @members. */
void bus_create(int members, uint32_t flags);

/* For a process of the crew. Skips the contender if the platform lacks the @latch. */
struct nudge_member *bus_join(int latch, uint32_t flags);

struct nudge_stats bus_stats(void);

/* Return the @result of a libnudge @call, unless it is an error. */
static inline int must(int result, const char *call)
{
	if (result < 0)
		fatal("%s: %s", call, nudge_strerror(result));
	return result;
}

#endif
