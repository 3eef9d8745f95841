/* descriptor.c: the fd that a host's event loop polls. */
#include "member/descriptor.h"

void nu_descriptor_rearm_if_idle(const struct nudge_member *me)
{
	if (sleep_state(sleep_load(me->seat.slot)) == ASLEEP || member_news(me))
		return;
	/* A dispatch keeps the fd readable while its handlers run, and sees to it afterwards. */
	if (sleeper_is_polled(&me->sleeper) && taker_is_busy(&me->taker))
		return;
	nu_sleeper_rearm(&me->sleeper);
	/* News that came just before the arming made no wake-up. */
	if (member_news(me))
		member_wake_self(me);
}

int nudge_fd(struct nudge_member *me)
{
	int error = member_check(me);
	int fd = error ? error : nu_sleeper_fd_for_host(&me->sleeper);

	/* From now on the host may go to sleep without telling us. */
	if (fd >= 0 && !me->sleeper.always_armed) {
		sleeper_stay_armed(&me->sleeper);
		reader_may_defer(&me->reader, false);
		nu_reader_park_if_deferred(&me->reader);
		nu_sleeper_rearm(&me->sleeper);
		descriptor_keep_readable(me);
	}
	return fd;
}
