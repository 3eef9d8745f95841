/*
 * acks.h: acknowledging barriers. A slot's `acked` is the latest that its member has acted on.
 *
 * The host may acknowledge at any time. When the library does it on behalf of the handlers, it
 * waits until the host has read the messages that were published before the barrier. So for a
 * member, a barrier goes through these stages:
 *
 * - taken, with its reasons;
 * - due, once those have all been run through handlers or given to the host;
 * - handled, once a dispatch finds that all have been acted on;
 * - held back, while earlier messages are unread;
 * - acknowledged.
 *
 * All but nu_acks_make_if_read() is async-signal-safe.
 */
#ifndef NUDGE_BARRIER_ACKS_H
#define NUDGE_BARRIER_ACKS_H

#include "channel/read/reader.h"

/* The acknowledgements that the library makes for the handlers. None is above `handled`. */
struct acks {
	shared64 handled;  /* the handlers have dealt with every barrier up to this one */
	uint64_t next;     /* the barrier whose messages are being waited for */
	uint64_t position; /* the messages below this came before `next` */
};

static inline uint64_t acks_latest(const struct seat *seat)
{
	return LOAD(seat->slot->acked, relaxed); /* only we write it */
}

/*
 * Acknowledges the barriers up to @barrier, unless that has been done. The caller has checked its
 * seat, and that @barrier is due or excused.
 */
void nu_acks_make(const struct seat *seat, uint64_t barrier);

static inline void acks_note_handled(struct acks *acks, uint64_t barrier)
{
	raise_to(&acks->handled, barrier);
}

/* Whether a barrier that the handlers have dealt with is still to be acknowledged. */
static inline bool acks_are_held_back(const struct acks *acks, const struct seat *seat)
{
	return LOAD(acks->handled, relaxed) > acks_latest(seat);
}

/*
 * Acknowledges the held-back barriers whose earlier messages have all been handed out.
 * The host may still be using the last of them.
 */
void nu_acks_make_if_read(struct acks *acks, const struct reader *reader);

/*
 * The same for a signal handler. Its thread may be in the middle of acting on a message, so this
 * acknowledges only if the reader has found that there are no more.
 */
void nu_acks_make_if_no_messages(const struct acks *acks, const struct reader *reader);

#endif
