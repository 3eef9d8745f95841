/*
 * sleep.h: a slot's sleep word, which tells a sender whether a system call is needed.
 *
 *	31              6 5     2 1     0
 *	|      epoch     | latch | state |
 *
 *	AWAKE --the owner arms--> ASLEEP --a waker--> WAKING --system call made--> AWAKE
 *
 * The word becomes AWAKE only after the system call, and whoever finds WAKING repeats the call. So
 * if the owner is blocked and the word is AWAKE, a wake-up is already in the kernel, whoever has
 * died. Each arming has a new epoch, so a waker that was stopped cannot end a later one. A needless
 * wake-up costs a system call. A missed one is a bug. All of this is async-signal-safe.
 *
 * [sleep] A waker writes its news, then reads the word. The owner arms the word, then looks for
 * news. All four are seq_cst, so at least one of them sees the other.
 */
#ifndef NUDGE_LATCH_SLEEP_H
#define NUDGE_LATCH_SLEEP_H

#include "base/packed.h"
#include "bus/segment.h"

FIELD(SLEEP_STATE, 0, 2);
FIELD(SLEEP_LATCH, FIELD_END(SLEEP_STATE), 4);
FIELD(SLEEP_EPOCH, FIELD_END(SLEEP_LATCH), 26);
_Static_assert(FIELD_END(SLEEP_EPOCH) == 32, "a futex has 32 bits");

enum sleep_state {
	AWAKE,
	ASLEEP,
	WAKING
};

static inline uint32_t sleep_load(struct slot *slot)
{
	return LOAD(slot->sleep, seq_cst); /* [sleep] */
}

static inline enum sleep_state sleep_state(uint32_t word)
{
	return FIELD_GET(word, SLEEP_STATE);
}

/* The enum nudge_latch by which the owner is to be woken. In a damaged segment it may be any. */
static inline uint32_t sleep_latch(uint32_t word)
{
	return FIELD_GET(word, SLEEP_LATCH);
}

static inline uint32_t sleep_with_state(uint32_t word, enum sleep_state state)
{
	return FIELD_SET(word, SLEEP_STATE, state);
}

/* == The owner's side == */

/*
 * Asks for a wake-up by @latch, and returns the armed word. The caller must then look for news.
 * It is one read-modify-write, because a signal handler may arm in the middle of it.
 */
static inline uint32_t sleep_arm(struct slot *slot, enum nudge_latch latch)
{
	uint32_t seen = LOAD(slot->sleep, relaxed), armed;

	do
		armed = FIELD_PUT(FIELD_GET(seen, SLEEP_EPOCH) + 1, SLEEP_EPOCH) |
		        FIELD_PUT(latch, SLEEP_LATCH) | FIELD_PUT(ASLEEP, SLEEP_STATE);
	while (!CAS(slot->sleep, seen, armed, seq_cst)); /* [sleep] */
	return armed;
}

/* Says that the wake-up which was asked for with @armed is no longer needed. */
static inline void sleep_disarm(struct slot *slot, uint32_t armed)
{
	/* [sleep] A waker that reads this wrote its news before our next look for news. */
	STORE(slot->sleep, sleep_with_state(armed, AWAKE), seq_cst);
}

/* Whether no waker has begun since @armed. If so, none has made its system call either. */
static inline bool sleep_is_still_armed(struct slot *slot, uint32_t armed)
{
	return sleep_load(slot) == armed;
}

/* == A waker's side == */

/*
 * Makes the arming that the caller read as @word WAKING. Returns whether the system call is needed:
 * false if that arming is over.
 */
static inline bool sleep_begin_waking(struct slot *slot, uint32_t word)
{
	uint32_t seen = sleep_with_state(word, ASLEEP), waking = sleep_with_state(word, WAKING);

	return CAS(slot->sleep, seen, waking, seq_cst) || seen == waking; /* [sleep] */
}

/* Says that the system call has been made, unless the owner has armed again since @word. */
static inline void sleep_end_waking(struct slot *slot, uint32_t word)
{
	uint32_t waking = sleep_with_state(word, WAKING);

	CAS(slot->sleep, waking, sleep_with_state(word, AWAKE), seq_cst); /* [sleep] */
}

#endif
