/* reminders.c: this reaches into a member, through the library's private headers. */
#include "reminders.h"

#include "member/member.h"

void remind_after(struct nudge_member *me, int64_t interval)
{
	me->reminder.interval = interval;
}

void put_off_reminders(struct nudge_member *me)
{
	remind_after(me, 86400 * SECOND);
}

bool is_reminded_of(const struct nudge_member *me, uint64_t reason)
{
	return LOAD(me->reminder.word, relaxed) & reason;
}

/* The tests link the shared library, which hides nu_reminder_end(). A timer is only put off. */
void end_reminder(struct nudge_member *me)
{
	STORE(me->reminder.word, 0, relaxed);
}

void raise_without_waking(struct nudge_member *me, uint64_t reason)
{
	pending_put_back(&me->seat, reason);
}
