/* reminder.c: keeping a reminder and the proxy's timer in step. */
#include "wait/reminder.h"

#include "reason/pending.h"

static uint64_t reasons_of(uint64_t word)
{
	return word & ~FIELD_MASK(REMINDER_TIME);
}

static int64_t time_of(uint64_t word)
{
	return (int64_t)FIELD_GET(word, REMINDER_TIME) * MICROSECOND;
}

/* The clock is read first, so that the time has always come when the timer expires. */
static uint64_t start(const struct reminder *reminder)
{
	int64_t time = clock_now() + reminder->interval;

	nu_proxy_start_timer(reminder->proxy, reminder->interval);
	return FIELD_PUT(time / MICROSECOND, REMINDER_TIME);
}

/*
 * The timer is started before the word is stored. The other way round, a signal handler could end
 * the reminder in between, and nothing would ever stop the timer. If a signal handler ends an
 * earlier reminder, and stops its timer, the CAS fails and we start anew.
 */
void nu_reminder_note(struct reminder *reminder, uint64_t reason)
{
	uint64_t seen = LOAD(reminder->word, relaxed), word;

	do
		word = (seen ? seen : start(reminder)) | reason;
	while (!CAS(reminder->word, seen, word, relaxed));
}

void nu_reminder_end(struct reminder *reminder, uint64_t reasons)
{
	uint64_t seen = LOAD(reminder->word, relaxed), word;

	do {
		if (!(reasons_of(seen) & reasons))
			return;
		word = reasons_of(seen) & ~reasons ? seen & ~reasons_of(reasons) : 0;
	} while (!CAS(reminder->word, seen, word, relaxed));
	if (!word)
		nu_proxy_stop_timer(reminder->proxy);
}

void nu_reminder_start_timer(const struct reminder *reminder)
{
	if (!reminder_is_noted(reminder))
		return;
	nu_proxy_start_timer(reminder->proxy, reminder->interval);
	if (!reminder_is_noted(reminder)) /* a signal handler has ended it meanwhile */
		nu_proxy_stop_timer(reminder->proxy);
}

uint64_t nu_reminder_due(const struct reminder *reminder)
{
	uint64_t word = LOAD(reminder->word, relaxed);

	return word && deadline_passed(time_of(word)) ? reasons_of(word) : 0;
}

bool nu_reminder_deliver(struct reminder *reminder)
{
	uint64_t reasons = nu_reminder_due(reminder);

	pending_put_back(reminder->seat, reasons);
	nu_reminder_end(reminder, reasons);
	return reasons;
}

int64_t nu_reminder_heed(struct reminder *reminder, int64_t deadline)
{
	nu_reminder_deliver(reminder);
	uint64_t word = LOAD(reminder->word, relaxed);

	return word && time_of(word) < deadline ? time_of(word) : deadline;
}
