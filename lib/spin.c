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

static void earn_rest(struct spinner *spinner, uint32_t *penalty)
{
	spinner->rest = *penalty = min64(4 * *penalty + 1, MAX_REST);
	spinner->hot = false;
}

static bool succeed(struct spinner *spinner)
{
	spinner->vain_penalty /= 2;
	/* Slowly: it takes many quick catches to make up for one lost time slice. */
	spinner->slow_penalty -= spinner->slow_penalty && ++spinner->catches % 128 == 0;
	spinner->hot = true;
	return true;
}

/* Settles the account of the last wait, and tells whether to spin in this one. */
static bool worth_trying(struct spinner *spinner)
{
	uint32_t harvest = (uint32_t)max64(spinner->received, spinner->published);

	/* If several messages piled up meanwhile, nobody was waiting for our answer. */
	if (spinner->yield_was_slow && harvest > 1)
		spinner->slow_penalty = 0;
	else if (spinner->yield_was_slow)
		earn_rest(spinner, &spinner->slow_penalty);
	spinner->yield_was_slow = false;
	spinner->received = spinner->published = 0;
	if (!spinner->rest)
		return true;
	spinner->rest -= min64(spinner->rest, max64(harvest, 1));
	return false;
}

/* Each look takes a line from the sender, so a stream or a storm is left to get ahead first. */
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
	bool streaming = (spinner->received > 1 || spinner->had_no_wait) && !spinner->published;

	/* An always-armed member's senders make their system call whether it spins or not. */
	if (me->flags & NUDGE_MEMBER_NO_SPIN || me->sleeper.always_armed || !worth_trying(spinner))
		return false;
	spinner->had_no_wait = peek(me) & reasons;
	if (spinner->had_no_wait)
		return true;
	/* Pausing cannot work while the peer needs this core. */
	if (spinner->vain_pauses++ % PAUSE_RETRY < 4 && pause_for(me, reasons, streaming)) {
		spinner->vain_pauses = 0;
		return succeed(spinner);
	}
	if (yield_for(me, reasons, deadline))
		return succeed(spinner);
	earn_rest(spinner, &spinner->vain_penalty);
	return false;
}
