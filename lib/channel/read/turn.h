/*
 * turn.h: ending a series of nudge_receive() calls that a faster publisher would keep going.
 *
 * Callers read until nudge_receive() returns 0, and only then act on a barrier or take again. That
 * series is a turn. While such other work waits, a turn ends early: once everything has been handed
 * out that was published before the work was noticed, and a little more. Each take allows one such
 * end, so a caller that never takes is not stopped again and again.
 */
#ifndef NUDGE_CHANNEL_READ_TURN_H
#define NUDGE_CHANNEL_READ_TURN_H

#include "channel/read/reader.h"

/* In the order that a turn goes through them. */
enum turn_state {
	TURN_ENDLESS, /* nudge_receive() has returned 0 since the last take */
	TURN_OPEN,    /* no other work is known */
	TURN_WANTED,  /* the take found some */
	TURN_CLOSING, /* the member is reading up to the horizon */
	TURN_OVERTIME /* it is past the horizon */
};

/* A signal handler may change `state`. It is relaxed: a stale value only delays the end. */
struct turn {
	shared32 state;
	uint32_t overtime; /* bytes read past the horizon */
	uint64_t horizon;  /* the log's end when other work was first seen waiting */
	uint64_t barrier;  /* the one that was due then */
};

/* A take has found @reasons. Those @in_signal handlers must not keep putting off a turn's end. */
static inline void turn_begin(struct turn *turn, uint64_t reasons, bool in_signal)
{
	uint32_t state = reasons & ~NUDGE_CHANNEL ? TURN_WANTED : TURN_OPEN;

	if (!in_signal || LOAD(turn->state, relaxed) < state)
		STORE(turn->state, state, relaxed);
}

/* A host that takes only in its signal handler @may_have_taken for the next turn already. */
static inline void turn_end(struct turn *turn, bool may_have_taken)
{
	STORE(turn->state, may_have_taken ? TURN_OPEN : TURN_ENDLESS, relaxed);
}

/*
 * Whether to return 0 now though there is more to read. It is asked each time that the inbox runs
 * out, with the barrier that is @due and the latest that the member has @acked.
 */
bool nu_turn_is_over(struct turn *turn, const struct reader *reader, uint64_t due, uint64_t acked);

#endif
