/*
 * spinner.c: deciding whether to pause and to yield, and doing so.
 *
 * A spin that finds nothing starts a backoff from spinning. A yield that gives a time slice away,
 * while somebody waits for our answer, starts a backoff from yielding.
 */
#include "wait/spinner.h"

#include <urcu/arch.h>

#include "os/deadline.h"
#include "wait/news.h"

#define PAUSE_TIME (3 * MICROSECOND)
#define LONG_PAUSE_TIME (40 * MICROSECOND) /* instead of the yields: a peer can wake up in it */
#define PAUSES_PER_CLOCK 16
#define PAUSE_TRIES 4  /* failures after which a spin goes straight to yielding */
#define PAUSE_RETRY 64 /* spins after which pausing gets that many tries again */
#define YIELDS 32
#define MAX_BACKOFF 4096
#define CATCHES_PER_SLICE 128 /* quick catches that make up for one lost time slice */
/* A yield this long gave somebody a whole time slice. A sleeper would have been woken sooner. */
#define SLOW_YIELD (500 * MICROSECOND)

static void backoff_increase(struct backoff *backoff)
{
	backoff->left = backoff->length = min64(4 * backoff->length + 1, MAX_BACKOFF);
}

/* Returns whether this wait is in the backoff. It counts once for each of its @messages. */
static bool backoff_applies(struct backoff *backoff, uint32_t messages)
{
	if (!backoff->left)
		return false;
	backoff->left -= min64(backoff->left, max64(messages, 1));
	return true;
}

enum plan {
	SLEEP,
	PAUSE,
	PAUSE_AND_YIELD
};

/* Plans this wait, from what came of the last. */
static enum plan make_plan(struct spinner *spinner)
{
	uint32_t messages_handled = (uint32_t)max64(spinner->received, spinner->published);

	/* If several messages piled up during a slow yield, nobody was waiting for our answer. */
	if (spinner->yield_was_slow && messages_handled > 1)
		spinner->from_yielding.length = 0;
	else if (spinner->yield_was_slow)
		backoff_increase(&spinner->from_yielding);
	spinner->yield_was_slow = false;
	spinner->received = spinner->published = 0;
	bool may_yield = !backoff_applies(&spinner->from_yielding, messages_handled);

	if (backoff_applies(&spinner->from_spinning, messages_handled))
		return SLEEP;
	return may_yield ? PAUSE_AND_YIELD : PAUSE;
}

/* Returns @caught. */
static bool record_result(struct spinner *spinner, bool caught)
{
	spinner->hot = caught;
	if (!caught) {
		backoff_increase(&spinner->from_spinning);
		return false;
	}
	spinner->from_spinning.length /= 2;
	if (spinner->from_yielding.length && ++spinner->catches % CATCHES_PER_SLICE == 0)
		spinner->from_yielding.length--;
	return true;
}

/* Each look takes a cache line from the sender, so one that is @streaming is left to get ahead. */
static bool pause_for(const struct reader *reader, uint64_t reasons, int64_t time, bool streaming)
{
	int64_t end = 0;

	for (;;) {
		for (int i = 0; i < PAUSES_PER_CLOCK; i++) {
			caa_cpu_relax();
			if (!streaming && news_peek(reader) & reasons)
				return true;
		}
		if (!end)
			end = deadline_after(time);
		else if (deadline_passed(end))
			return news_peek(reader) & reasons;
	}
}

static bool yield_for(struct spinner *spinner, const struct reader *reader, uint64_t reasons,
                      int64_t deadline)
{
	int64_t now = clock_now();
	bool slow = false;

	for (int i = 0; i < YIELDS && now < deadline; i++) {
		int64_t before = now;

		cpu_yield();
		now = clock_now();
		slow |= now - before > SLOW_YIELD;
		if (news_peek(reader) & reasons) {
			spinner->yield_was_slow = slow;
			return true;
		}
	}
	return false;
}

bool nu_spinner_spin(struct spinner *spinner, const struct reader *reader, uint64_t reasons,
                     int64_t deadline)
{
	bool streaming = (spinner->received > 1 || spinner->had_no_wait) && !spinner->published;
	enum plan plan = make_plan(spinner);

	spinner->had_no_wait = news_peek(reader) & reasons;
	if (spinner->had_no_wait || plan == SLEEP)
		return spinner->had_no_wait;
	if (plan == PAUSE)
		return record_result(spinner, pause_for(reader, reasons, LONG_PAUSE_TIME, false));
	/* Pausing cannot work while the peer needs this core, so it is soon given up. */
	if (spinner->failed_pauses++ % PAUSE_RETRY < PAUSE_TRIES &&
	    pause_for(reader, reasons, PAUSE_TIME, streaming)) {
		spinner->failed_pauses = 0;
		return record_result(spinner, true);
	}
	return record_result(spinner, yield_for(spinner, reader, reasons, deadline));
}
