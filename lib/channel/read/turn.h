/*
 * turn.h: ending a series of nudge_receive() calls that a faster publisher would keep going.
 *
 * Hosts read until nudge_receive() returns 0, and only then act on a barrier, take again or look at
 * their own fds. That series is a turn. While such other work may wait, a turn ends early: once
 * everything has been handed out that was published before the work was noticed, and a little more.
 * Each take allows one such end, so a host that never takes is not stopped again and again.
 */
#ifndef NUDGE_CHANNEL_READ_TURN_H
#define NUDGE_CHANNEL_READ_TURN_H

#include "channel/read/reader.h"

/* In the order that a turn goes through them. */
enum turn_state {
	TURN_ENDLESS,    /* nudge_receive() has returned 0 since the last take */
	TURN_OPEN,       /* no other work is known */
	TURN_END_WANTED, /* the take found some, and no horizon is set yet */
	TURN_CLOSING,    /* the member is reading up to the horizon */
	TURN_OVERTIME    /* it is past the horizon */
};

/* A signal handler may change `state`. It is relaxed: a stale value only delays the end. */
struct turn {
	shared32 state;
	uint32_t overtime; /* bytes read past the horizon */
	uint64_t horizon;  /* the log's end when other work was first seen waiting */
	uint64_t barrier;  /* the barrier that was due then */
};

/*
 * A take has been made, after which the host @has_other_work or not. Async-signal-safe: a take that
 * is @in_signal may only move the state on, or the turn might never end.
 */
static inline void turn_begin(struct turn *turn, bool has_other_work, bool in_signal)
{
	uint32_t state = has_other_work ? TURN_END_WANTED : TURN_OPEN;

	if (!in_signal || LOAD(turn->state, relaxed) < state)
		STORE(turn->state, state, relaxed);
}

/* If the host @may_have_taken again already, in its signal handler, the next turn has begun. */
static inline void turn_end(struct turn *turn, bool may_have_taken)
{
	STORE(turn->state, may_have_taken ? TURN_OPEN : TURN_ENDLESS, relaxed);
}

/*
 * Moves the turn on, each time that the inbox runs out. It is given the barrier that is @due and
 * the latest that the member has @acked. Returns whether the turn ends now, with more to read.
 */
bool nu_turn_advance(struct turn *turn, const struct reader *reader, uint64_t due, uint64_t acked);

#endif
