/*
 * taker.h: what has become of the reasons that a member has taken.
 *
 * A barrier promises that its reasons have been acted on. So the library may acknowledge one only
 * when nothing that was taken is still on its way: not `busy` in a call that a signal handler has
 * interrupted, and not `with_host`.
 *
 * One thread uses this, and a signal handler on that thread. So the atomics are relaxed, with a
 * SIGNAL_FENCE() where their order matters. All of it is async-signal-safe.
 */
#ifndef NUDGE_REASON_TAKER_H
#define NUDGE_REASON_TAKER_H

#include "nudge.h"
#include "reason/frame.h"

struct taker {
	atomic_bool busy;      /* a take or a dispatch is in progress */
	atomic_bool with_host; /* the host may still be acting on reasons that it was given */
	shared64 barrier_due;  /* the latest whose reasons are all handled or with the host */

	/* So that a wait does not sleep through reasons that a signal handler has taken. */
	shared32 interruptions; /* how many times a signal handler has taken some */
	uint32_t reported;      /* how many of those the host has been told of */

	/* So that a handler's longjmp() loses no reason. */
	shared64 in_hand;   /* taken by a dispatch, and neither handled nor returned yet */
	struct frame frame; /* of the outermost dispatch that is running handlers */
};

/* == Taking == */

static inline bool taker_is_busy(const struct taker *taker)
{
	return LOAD(taker->busy, relaxed);
}

/* Comes before reasons are taken. Returns whether this is the outermost take or dispatch. */
static inline bool taker_begin(struct taker *taker)
{
	bool outermost = !taker_is_busy(taker);

	STORE(taker->busy, true, relaxed);
	SIGNAL_FENCE();
	return outermost;
}

/*
 * Comes once the reasons have all been handled, put back, or given to the host. @outermost is what
 * taker_begin() returned: a nested call leaves `busy` set.
 */
static inline void taker_end(struct taker *taker, bool outermost)
{
	SIGNAL_FENCE();
	STORE(taker->busy, !outermost, relaxed);
	SIGNAL_FENCE();
}

/* == The host's reasons == */

static inline bool taker_waits_for_host(const struct taker *taker)
{
	return LOAD(taker->with_host, relaxed);
}

/* The host is about to be given @reasons. Only the application's can be part of a barrier. */
static inline void taker_give_to_host(struct taker *taker, uint64_t reasons)
{
	if (reasons & NUDGE_APP_REASONS)
		STORE(taker->with_host, true, relaxed);
}

/* The host has shown that it has acted on all that it was given. */
static inline void taker_host_has_acted(struct taker *taker)
{
	STORE(taker->with_host, false, relaxed);
}

/* == Barriers == */

static inline uint64_t taker_barrier_due(const struct taker *taker)
{
	return LOAD(taker->barrier_due, relaxed);
}

static inline void taker_make_due(struct taker *taker, uint64_t barrier)
{
	raise_to(&taker->barrier_due, barrier);
}

/* == Signal handlers == */

static inline void taker_note_interruption(struct taker *taker)
{
	FETCH_ADD(taker->interruptions, 1, relaxed);
}

static inline uint32_t taker_interruptions(const struct taker *taker)
{
	SIGNAL_FENCE();
	return LOAD(taker->interruptions, relaxed);
}

/* A wait is returning, which tells the host to look at what its signal handler has taken. */
static inline void taker_report_interruptions(struct taker *taker)
{
	taker->reported = taker_interruptions(taker);
}

/*
 * A host that waits again has acted on what it was given. That does not cover what its own
 * signal handler, if it @has_host_handler, has taken since the last wait. The handler may run at
 * any step, so the flag is cleared first and set again afterwards.
 */
static inline void taker_host_waits(struct taker *taker, bool has_host_handler)
{
	taker_host_has_acted(taker);
	if (has_host_handler && taker_interruptions(taker) != taker->reported)
		STORE(taker->with_host, true, relaxed);
}

/* == Jumps == */

static inline uint64_t taker_in_hand(const struct taker *taker)
{
	return LOAD(taker->in_hand, relaxed);
}

static inline void taker_set_in_hand(struct taker *taker, uint64_t reasons)
{
	STORE(taker->in_hand, reasons, relaxed);
}

/* Ends a dispatch that a handler has jumped out of, once what it had in hand is pending again. */
static inline void taker_end_abandoned(struct taker *taker)
{
	taker_set_in_hand(taker, 0);
	taker_end(taker, true);
	frame_close(&taker->frame);
}

#endif
