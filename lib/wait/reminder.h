/*
 * reminder.h: telling a host to try again, since the member in its way may have died.
 *
 * A member that dies posts neither NUDGE_ROOM nor NUDGE_ACKED. So a call that leaves the host
 * waiting for one of them notes a time at which it becomes pending anyway, and the host's retry
 * finds the death. Taking the reason ends the reminder, so an idle member has none.
 *
 * Nothing runs at that time by itself. A wait ends its sleep then, the proxy's timer calls a host
 * that polls, and whatever looks for news first delivers a reminder that is due.
 *
 * All of this is async-signal-safe, and keeps errno.
 */
#ifndef NUDGE_WAIT_REMINDER_H
#define NUDGE_WAIT_REMINDER_H

#include "bus/seat.h"
#include "os/deadline.h"
#include "os/proxy.h"

/*
 * A reminder is one word, which is 0 if there is none:
 *
 *	63        56 55                      0
 *	|  reasons  |  time, in microseconds  |
 *
 * The library's reasons lie where they do in a pending mask.
 */
FIELD(REMINDER_TIME, 0, 56);
_Static_assert(FIELD_MASK(REMINDER_TIME) == NUDGE_APP_REASONS, "the reasons keep their places");

/*
 * One thread uses it, and a signal handler on that thread that may take at any step. So `word` is
 * relaxed. Between calls, a proxy's timer runs if and only if `word` is not 0.
 */
struct reminder {
	shared64 word;
	const struct seat *seat;
	const struct proxy *proxy; /* which may be opened later, or never */
	int64_t interval;          /* from a call to its reminder */
};

static inline void reminder_init(struct reminder *reminder, const struct seat *seat,
                                 const struct proxy *proxy)
{
	*reminder = (struct reminder){.seat = seat, .proxy = proxy, .interval = PROBE_INTERVAL};
}

/* The host is left waiting for @reason. If a time is noted already, it serves for this too. */
void nu_reminder_note(struct reminder *reminder, uint64_t reason);

/* The host no longer waits for @reasons. */
void nu_reminder_end(struct reminder *reminder, uint64_t reasons);

/* The proxy has just been opened, and must serve a reminder that was noted before. */
void nu_reminder_start_timer(const struct reminder *reminder);

static inline bool reminder_is_noted(const struct reminder *reminder)
{
	return unlikely(LOAD(reminder->word, relaxed));
}

/* The reasons of a reminder that is due, else 0. */
uint64_t nu_reminder_due(const struct reminder *reminder);

/* Makes those reasons pending, without a wake-up. Returns whether there were any. */
bool nu_reminder_deliver(struct reminder *reminder);

/* The same for hot paths: with no reminder it costs one load. */
static inline bool reminder_deliver(struct reminder *reminder)
{
	return reminder_is_noted(reminder) && nu_reminder_deliver(reminder);
}

/* Before a sleep: delivers, and returns @deadline, or the reminder's time if that comes first. */
int64_t nu_reminder_heed(struct reminder *reminder, int64_t deadline);

#endif
