/*
 * acks.h: acknowledging barriers. A slot's `acked` is the latest that its member has acted on.
 *
 * The caller may acknowledge at any time. When the library does it on behalf of the handlers, it
 * waits until the caller has read the messages that were published before the barrier.
 */
#ifndef NUDGE_BARRIER_ACKS_H
#define NUDGE_BARRIER_ACKS_H

#include "channel/read/reader.h"

/* The acknowledgements that are the library's to make. It never makes one above `handled`. */
struct acks {
	shared64 handled;  /* the handlers have dealt with every barrier up to this one */
	uint64_t next;     /* the one whose messages are being waited for */
	uint64_t position; /* the messages below this came before `next` */
};

static inline uint64_t acks_latest(const struct seat *seat)
{
	return LOAD(seat->slot->acked, relaxed); /* only we write it */
}

/* Acknowledges the barriers up to @barrier. Async-signal-safe. */
void nu_acks_send(const struct seat *seat, uint64_t barrier);

static inline void acks_note_handled(struct acks *acks, uint64_t barrier)
{
	raise_to(&acks->handled, barrier);
}

/* Whether a barrier that the handlers have dealt with is still to be acknowledged. */
static inline bool acks_are_held_back(const struct acks *acks, const struct seat *seat)
{
	return LOAD(acks->handled, relaxed) > acks_latest(seat);
}

/* Sends those whose messages have all been handed out. */
void nu_acks_send_if_read(struct acks *acks, const struct reader *reader);

/*
 * The same for a signal handler. Its thread may be in the middle of acting on a message, so this
 * sends them only if the reader has found that there are no more.
 */
void nu_acks_send_if_idle(const struct acks *acks, const struct reader *reader);

#endif
