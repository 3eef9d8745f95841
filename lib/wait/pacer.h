/*
 * pacer.h: keeping a reader from following at a publisher's heels.
 *
 * A reader that is just behind takes each cache line from the publisher as it is written. It never
 * finds the log's end, so it never waits, and both go at half their speed. So after two short
 * fetches in a row, a reader lets a moment pass from one fetch to the next.
 */
#ifndef NUDGE_WAIT_PACER_H
#define NUDGE_WAIT_PACER_H

#include "os/deadline.h"

#define FETCH_INTERVAL (3 * MICROSECOND)

/* Only a guess at what will be fastest. */
struct pacer {
	uint32_t short_fetches; /* in a row, that got some records and reached the log's end */
	int64_t next_fetch;     /* the earliest time for another */
};

static inline void pacer_count_fetch(struct pacer *pacer, bool was_short)
{
	pacer->short_fetches = was_short ? pacer->short_fetches + 1 : 0;
}

/* It may busy-wait, for FETCH_INTERVAL at most. */
static inline void pacer_before_fetch(struct pacer *pacer)
{
	if (pacer->short_fetches < 2)
		return;
	deadline_pause_until(pacer->next_fetch);
	pacer->next_fetch = deadline_after(FETCH_INTERVAL);
}

#endif
