/*
 * take.h: looking at and taking one's reasons.
 *
 * Most members arm only to sleep. One that the caller polls or that a signal interrupts is always
 * armed: for it, a sleep word that says AWAKE means that its fd is readable or its signal sent.
 */
#ifndef NUDGE_TAKE_H
#define NUDGE_TAKE_H

#include "channel/reader.h"

#define ANY_REASON UINT64_MAX

/* Async-signal-safe, as is all of this. */
static inline uint64_t peek(const struct nudge_member *me)
{
	/* [sleep] */
	return LOAD(*me->pending, seq_cst) | (reader_has_news(me) ? NUDGE_CHANNEL : 0);
}

static inline bool is_polled(const struct nudge_member *me)
{
	return me->sleeper.always_armed && me->sleeper.fd >= 0;
}

static inline uint64_t acked(const struct nudge_member *me)
{
	return LOAD(me->slot->acked, relaxed); /* our own */
}

/* Takes the reasons, with those of every barrier up to @barrier, which is not made due yet. */
uint64_t nu_take(struct nudge_member *me, uint64_t *barrier);

/* Takes them for the caller. */
uint64_t nu_hand_over(struct nudge_member *me);

/* Makes reasons that were taken pending again. */
void nu_put_back(struct nudge_member *me, uint64_t reasons);

/* Makes a polled member's fd readable if anything is pending. */
void nu_keep_readable(struct nudge_member *me);

/* Quiets an always-armed member's fd and arms it again, once it has run out of messages. */
void nu_settle(struct nudge_member *me);

/* Tells a wait that a signal handler has taken reasons, which it would otherwise sleep through. */
static inline void note_interruption(struct nudge_member *me)
{
	FETCH_ADD(me->taker.interruptions, 1, relaxed);
}

static inline uint32_t interruptions(const struct nudge_member *me)
{
	atomic_signal_fence(memory_order_seq_cst);
	return LOAD(me->taker.interruptions, relaxed);
}

/* Brackets the time from taking reasons to acting on them or owing them. Tells the outermost. */
static inline void taking_begin(struct nudge_member *me)
{
	STORE(me->taker.depth, LOAD(me->taker.depth, relaxed) + 1, relaxed);
	atomic_signal_fence(memory_order_seq_cst);
}

static inline bool taking_end(struct nudge_member *me)
{
	uint32_t depth = LOAD(me->taker.depth, relaxed) - 1;

	atomic_signal_fence(memory_order_seq_cst);
	STORE(me->taker.depth, depth, relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return depth == 0;
}

/* Acknowledges the barriers up to @barrier. */
void nu_acknowledge(struct nudge_member *me, uint64_t barrier);

#endif
