/* spinner.c: the policy that spinner.h states. */
#include "wait/spinner.h"

#include "os/deadline.h"
#include "wait/news.h"

#define SPIN_TIME (50 * MICROSECOND)
#define PAUSE_TIME (3 * MICROSECOND) /* of that, before the first yield */
#define PAUSES_PER_REST 16
#define MAX_BACKOFF 1024

/* Two members that yield to each other stay on one core: only a wake-up looks for an idle one. */
#define WAITS_PER_SLEEP 32

/* A yield that takes longer has run somebody else, and the rest of it is not the spin's time. */
#define OWN_YIELD (2 * MICROSECOND)
/* A yield this long gave away a whole time slice. A sleeper would have been woken sooner. */
#define SLOW_YIELD (500 * MICROSECOND)
#define MAX_CREDIT (50 * MILLISECOND)
#define DEBT_PENALTY 20
/* A caller that was away for longer between two rests has other work, which a yield would delay. */
#define BUSY_CALLER (15 * MICROSECOND)

/* Sets the @messages that piled up in the last spin's slow yields against what those took. */
static void settle_credit(struct spinner *spinner, uint32_t messages)
{
	int64_t credit = spinner->credit + messages * SPIN_TIME;

	if (credit < 0)
		spinner->no_yields_until = deadline_after(-credit * DEBT_PENALTY);
	spinner->credit = credit < 0 ? 0 : (int64_t)min64(credit, MAX_CREDIT);
	spinner->lost_slice = false;
}

bool nu_spinner_begin(struct spinner *spinner, bool has_news)
{
	uint32_t messages = (uint32_t)max64(spinner->received, spinner->published);
	bool takes_turns = spinner->shares_core && messages <= 1;
	bool skips = spinner->waits_to_skip ||
	             (takes_turns && ++spinner->shared_waits % WAITS_PER_SLEEP == 0);

	if (spinner->lost_slice)
		settle_credit(spinner, messages);
	/* Each message counts as a wait, so a stream that piles up in sleeps soon gets a try. */
	spinner->waits_to_skip -= min64(spinner->waits_to_skip, max64(messages, 1));
	spinner->streaming = (spinner->received > 1 || spinner->had_news) && !spinner->published;
	spinner->had_news = has_news;
	spinner->clock = spinner->received = spinner->published = 0;
	spinner->time_left = has_news || skips ? 0 : SPIN_TIME;
	return spinner_is_on(spinner);
}

void nu_spinner_end(struct spinner *spinner, bool caught)
{
	if (!spinner_is_on(spinner))
		return;
	spinner->time_left = 0;
	spinner->hot = caught;
	spinner->backoff =
		caught ? spinner->backoff / 2 : min64(4 * spinner->backoff + 1, MAX_BACKOFF);
	spinner->waits_to_skip = caught ? 0 : spinner->backoff;
}

/* Returns the time since the spin last read the clock. */
static int64_t lap(struct spinner *spinner)
{
	int64_t before = spinner->clock;

	spinner->clock = clock_now();
	return before && before < spinner->clock ? spinner->clock - before : 0;
}

/* Takes @time off the spin, and returns whether it is still on. */
static bool spend(struct spinner *spinner, int64_t time)
{
	if (time >= spinner->time_left)
		nu_spinner_end(spinner, false);
	else
		spinner->time_left -= time;
	return spinner_is_on(spinner);
}

bool nu_spinner_goes_on(struct spinner *spinner)
{
	if (!spinner_is_on(spinner))
		return false;
	if (!spinner->clock)
		lap(spinner);
	else if (deadline_passed(spinner->clock + spinner->time_left))
		nu_spinner_end(spinner, false);
	return spinner_is_on(spinner);
}

static void pause_once(const struct reader *reader, uint64_t reasons)
{
	for (int i = 0; i < PAUSES_PER_REST && !(news_peek(reader) & reasons); i++)
		cpu_pause(1);
}

/* Returns the time that counts as the spin's. */
static int64_t yield_once(struct spinner *spinner, uint64_t reasons)
{
	cpu_yield();
	int64_t time = lap(spinner);

	spinner->shares_core = time > OWN_YIELD;
	/* A publisher that waits for room is in a stream, even if others take all of that room. */
	if (time > SLOW_YIELD && reasons != NUDGE_ROOM) {
		spinner->credit -= time;
		spinner->lost_slice = true;
	}
	return spinner->credit < 0 ? SPIN_TIME : (int64_t)min64(time, OWN_YIELD);
}

bool nu_spinner_rest(struct spinner *spinner, const struct reader *reader, uint64_t reasons)
{
	int64_t away = lap(spinner), yielded = 0;

	if (!spend(spinner, away))
		return false;
	int64_t to_pause = spinner->shares_core ? 0 : spinner->time_left - (SPIN_TIME - PAUSE_TIME);

	/* Each look takes a cache line from the sender, so a stream is left to get ahead. */
	if (to_pause > 0 && spinner->streaming)
		deadline_pause_until(spinner->clock + to_pause);
	else if (to_pause > 0 || spinner->clock < spinner->no_yields_until)
		pause_once(reader, reasons);
	else if (away < BUSY_CALLER) /* a busy caller gets neither a pause nor a yield */
		yielded = yield_once(spinner, reasons);
	bool caught = news_peek(reader) & reasons;

	if (caught)
		nu_spinner_end(spinner, true);
	else
		spend(spinner, yielded);
	return caught;
}
