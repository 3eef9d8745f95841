/*
 * spinner.h: looking for news for a short while before a sleep, for as long as that pays.
 *
 * A spin may use 50 microseconds, which is enough for a peer to wake up and answer. It first
 * pauses, which catches a peer on another core, unless its last yield ran somebody else. Then it
 * yields, which lets a peer on this core deliver many messages where a wake-up would pre-empt it
 * for each. After a miss the next waits sleep at once: each miss makes that four times as many, and
 * each catch half as many. Outside a stream, a yield that gives a time slice away stops all yields
 * for twenty times as long, and a member that shares its core sleeps now and then, to be moved.
 *
 * A spin is a series of rests, between which its caller may look at other things: a wait set polls
 * its fds, and a polled member goes round its host's loop.
 */
#ifndef NUDGE_WAIT_SPINNER_H
#define NUDGE_WAIT_SPINNER_H

#include "channel/read/reader.h"

/* Only a guess at what will be fastest: no value here can lose a wake-up. */
struct spinner {
	uint32_t received, published; /* messages since the last wait */
	bool had_no_wait;             /* the last wait found its news at once */
	bool hot;                     /* the last spin found news */

	uint32_t backoff;       /* how many waits the last miss kept from spinning */
	uint32_t waits_to_skip; /* how many of those are still to come */

	bool shares_core;      /* the last yield ran somebody else */
	uint32_t shared_waits; /* that began so */
	int64_t slow_yield;    /* the time that one of the last spin's yields gave away, or 0 */
	int64_t no_yields_until;

	/* The spin that is on, if `time_left` is above 0. */
	int64_t time_left;
	int64_t clock;  /* when that was worked out; 0 until the first rest */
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

/* Keeps the next so many @waits from spinning. */
static inline void spinner_skip(struct spinner *spinner, uint32_t waits)
{
	spinner->waits_to_skip = waits;
}

static inline bool spinner_is_on(const struct spinner *spinner)
{
	return spinner->time_left > 0;
}

/* Must hear of every wait, and whether it @has_news already. Returns whether a spin has begun. */
bool nu_spinner_begin(struct spinner *spinner, bool has_news);

/* Counts the time since the last call, and returns whether a spin is still on. */
bool nu_spinner_goes_on(struct spinner *spinner);

/* Does that, then pauses or yields once. Returns whether any of @reasons came, which ends it. */
bool nu_spinner_rest(struct spinner *spinner, const struct reader *reader, uint64_t reasons);

/* Ends the spin, if one is on. It has @caught news, or else missed. */
void nu_spinner_end(struct spinner *spinner, bool caught);

/* Ends it with no verdict. */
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
