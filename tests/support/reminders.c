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
