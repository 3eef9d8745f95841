/*
 * spinner.h: looking for news for a short while before a sleep, for as long as that pays.
 *
 * A spin may use 50 microseconds, which is enough for a peer to wake up and answer. It first
 * pauses, which catches a peer on another core, unless its last yield ran somebody else. Then it
 * yields, which lets a peer on this core deliver many messages where a wake-up would pre-empt it
 * for each. After a miss the next waits sleep at once: each miss makes that four times as many, and
 * each catch half as many. A yield that gives a time slice away must be paid for by messages that
 * pile up in it, one for each 50 microseconds, or yields stop for twenty times the debt.
 *
 * A spin is a series of rests, between which its caller may look at other things: a wait set polls
 * its fds, and a polled member goes round its host's loop.
 *
 * All of this is async-signal-safe.
 */
#ifndef NUDGE_WAIT_SPINNER_H
#define NUDGE_WAIT_SPINNER_H

#include "channel/read/reader.h"

/* Only a guess at what will be fastest: no value here can lose a wake-up. */
struct spinner {
	uint32_t received, published; /* messages since the last wait */
	bool had_news;                /* the last wait found its news at once */
	bool hot;                     /* the last spin found news */

	uint32_t backoff;       /* how many waits the last miss kept from spinning */
	uint32_t waits_to_skip; /* how many of those are still to come */

	bool shares_core;      /* the last yield ran somebody else */
	uint32_t shared_waits; /* waits in which we took turns with a peer on this core */
	bool lost_slice;       /* the last spin had a slow yield */
	int64_t credit;        /* the time that slow yields may still take; a debt ends a spin */
	int64_t no_yields_until;

	/* The spin that is on, if `time_left` is above 0. */
	int64_t time_left;
	int64_t clock;  /* when `time_left` was worked out; 0 until the clock is first read */
	bool streaming; /* its senders do not wait for an answer */
};

static inline void spinner_count_received(struct spinner *spinner)
{
	spinner->received++;
}

static inline void spinner_count_published(struct spinner *spinner)
{
	spinner->published++;
}

/* Keeps the next @waits waits from spinning. */
static inline void spinner_skip(struct spinner *spinner, uint32_t waits)
{
	spinner->waits_to_skip = waits;
}

static inline bool spinner_is_on(const struct spinner *spinner)
{
	return spinner->time_left > 0;
}

/* Call it at each wait, even one that @has_news already. Returns whether a spin has begun. */
bool nu_spinner_begin(struct spinner *spinner, bool has_news);

/* Returns whether a spin is still on. One whose time has run out ends, as a miss. */
bool nu_spinner_goes_on(struct spinner *spinner);

/* Pauses or yields once, if a spin is on. Returns whether any of @reasons came, which ends it. */
bool nu_spinner_rest(struct spinner *spinner, const struct reader *reader, uint64_t reasons);

/* Ends the spin, if one is on. It has @caught news, or else missed. */
void nu_spinner_end(struct spinner *spinner, bool caught);

/* Ends the spin as neither a catch nor a miss. */
static inline void spinner_cancel(struct spinner *spinner)
{
	spinner->time_left = 0;
}

/* Whether a spin is on, and had not reached @deadline when it last read the clock. */
static inline bool spinner_is_before(const struct spinner *spinner, int64_t deadline)
{
	return spinner_is_on(spinner) && spinner->clock < deadline;
}

#endif
