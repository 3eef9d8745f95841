/*
 * spinner.h: the short wait before a sleep, for as long as that pays.
 *
 * A spin first pauses, which catches a peer on another core. Then it yields, which lets a peer on
 * this core go on, so that it delivers many messages where a wake-up would pre-empt it for each.
 */
#ifndef NUDGE_WAIT_SPINNER_H
#define NUDGE_WAIT_SPINNER_H

#include "channel/read/reader.h"

/* Doing without something for a number of waits. Failures lengthen it; successes shorten it. */
struct backoff {
	uint32_t left, length;
};

/* Only a guess at what will be fastest: no value here can lose a wake-up. */
struct spinner {
	struct backoff from_spinning, from_yielding;
	uint32_t received, published; /* messages since the last wait */
	uint32_t catches;             /* spins that found news; paces the shortening of a backoff */
	uint32_t failed_pauses;       /* spins since pausing last found news */
	bool had_no_wait;             /* the last wait found its reasons pending */
	bool yield_was_slow;
	bool hot; /* the last spin found news */
};

static inline void spinner_count_received(struct spinner *spinner)
{
	spinner->received++;
}

static inline void spinner_count_published(struct spinner *spinner)
{
	spinner->published++;
}

/* Returns whether any of @reasons came. It may decline to try, but wants to hear of every wait. */
bool nu_spinner_spin(struct spinner *spinner, const struct reader *reader, uint64_t reasons,
                     int64_t deadline);

#endif
