/* spinning.c: like reminders.c, this reaches into a member through the private headers. */
#include "spinning.h"

#include "member/member.h"

void put_off_spinning(struct nudge_member *me)
{
	spinner_skip(&me->spinner, UINT32_MAX);
}

void spin_at_once(struct nudge_member *me)
{
	spinner_skip(&me->spinner, 0);
}
