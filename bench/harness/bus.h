/* bus.h: the bus of one trial, for code that treats every error as the end. */
#ifndef BENCH_BUS_H
#define BENCH_BUS_H

#include <err.h>
#include <stdlib.h>

#include <nudge.h>

extern struct nudge_bus *bus;

/* Make `bus`, with the default options but for @flags and room for @members. */
void bus_create(int members, uint32_t flags);

/* In a role. Skips the contender if the platform lacks the @latch. */
struct nudge_member *bus_join(int latch, uint32_t flags);

struct nudge_stats bus_stats(void);

static inline int must(int result, const char *call)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s: %s", call, nudge_strerror(result));
	return result;
}

#endif
