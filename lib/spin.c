/*
 * spin.c: pause a little, then yield, before sleeping.
 *
 * Pausing catches a peer on another core. Yielding lets one on this core go on, so that a single
 * turn delivers many messages where a wake-up would pre-empt it for each. A spin that does not
 * pay earns a rest, in which waits sleep at once; each failure in a row makes that longer.
 */
#include "spin.h"

#include <sched.h>
#include <urcu/arch.h>

#include "os/clock.h"
#include "take.h"

#define PAUSE_TIME (3 * MICROSECOND)
#define PAUSES_PER_CLOCK 16
#define PAUSE_RETRY 64 /* waits after which pausing gets a few more tries */
#define YIELDS 32
#define MAX_REST 4096
/* A yield this long gave somebody a whole time slice. A sleeper would have been woken sooner. */
#define SLOW_YIELD (500 * MICROSECOND)
#define GOOD_HARVEST 8

static void fail(struct spinner *spinner, uint32_t least)
{
	spinner->penalty = min64(max64(4 * spinner->penalty, least), MAX_REST);
	spinner->rest = spinner->penalty;
	spinner->hot = false;
}

static bool succeed(struct spinner *spinner)
{
	spinner->penalty /= 2;
	spinner->hot = true;
	return true;
}

/* Settles the account of the last wait, and tells whether to spin in this one. */
static bool worth_trying(struct spinner *spinner)
{
	uint32_t harvest = spinner->received + spinner->published;

	spinner->received = spinner->published = 0;
	if (spinner->yield_was_slow && harvest < GOOD_HARVEST)
		fail(spinner, MAX_REST / 4);
	spinner->yield_was_slow = false;
	if (!spinner->rest)
		return true;
	spinner->rest -= min64(spinner->rest, max64(harvest, 1));
	return false;
}

/* Each look takes a line from the publisher, so a stream is left to get ahead first. */
static bool pause_for(struct nudge_member *me, uint64_t reasons, bool streaming)
{
	int64_t end = 0;

	for (;;) {
		for (int i = 0; i < PAUSES_PER_CLOCK; i++) {
			caa_cpu_relax();
			if (!streaming && peek(me) & reasons)
				return true;
		}
		if (!end)
			end = deadline_after(PAUSE_TIME);
		else if (deadline_passed(end))
			return peek(me) & reasons;
	}
}

static bool yield_for(struct nudge_member *me, uint64_t reasons, int64_t deadline)
{
	int64_t now = clock_now();
	bool slow = false;

	for (int i = 0; i < YIELDS && now < deadline; i++) {
		int64_t before = now;

		sched_yield();
		now = clock_now();
		slow |= now - before > SLOW_YIELD;
		if (peek(me) & reasons) {
			me->spinner.yield_was_slow = slow;
			return true;
		}
	}
	return false;
}

bool nu_spin(struct nudge_member *me, uint64_t reasons, int64_t deadline)
{
	struct spinner *spinner = &me->spinner;
	bool streaming = spinner->received > 1 && !spinner->published;

	/* An always-armed member's senders make their system call whether it spins or not. */
	if (me->flags & NUDGE_MEMBER_NO_SPIN || me->sleeper.always_armed || !worth_trying(spinner))
		return false;
	/* Pausing cannot work while the peer needs this core. */
	if (spinner->vain_pauses++ % PAUSE_RETRY < 4 && pause_for(me, reasons, streaming)) {
		spinner->vain_pauses = 0;
		return succeed(spinner);
	}
	if (yield_for(me, reasons, deadline))
		return succeed(spinner);
	fail(spinner, 1);
	return false;
}
