/* descriptor.c: the fd that a host's event loop polls. */
#include "member/descriptor.h"

/* A spin shows as an fd that is readable for nothing, so this many messages must come first. */
#define QUIET_START 256

/*
 * The one place that chooses between the two states in descriptor.h. A member that kicks is not
 * armed, so until its next turn its senders make no system call.
 */
static void kick_or_arm(struct nudge_member *me, bool has_work)
{
	if (sleeper_is_polled(&me->sleeper) && (has_work || nu_spinner_goes_on(&me->spinner)))
		nu_sleeper_kick(&me->sleeper);
	else
		nu_sleeper_rearm(&me->sleeper);
}

/* Pending reasons are not work here, since the take removes them. Messages may be left unread. */
void nu_descriptor_before_take(struct nudge_member *me)
{
	if (member_news(me))
		nu_spinner_end(&me->spinner, true);
	if (spinner_is_on(&me->spinner))
		nu_spinner_rest(&me->spinner, &me->reader, ANY_REASON);
	kick_or_arm(me, reader_has_messages(&me->reader) || taker_in_hand(&me->taker));
}

void nu_descriptor_settle(struct nudge_member *me)
{
	kick_or_arm(me, descriptor_has_work(me));
	reminder_deliver(&me->reminder); /* the drain may have used up the timer's expiry */
	/* News that came just before the arming made no wake-up. */
	if (sleeper_is_polled(&me->sleeper) ? descriptor_has_work(me) : member_news(me))
		nu_sleeper_wake_self(&me->sleeper);
}

static bool is_armed(const struct nudge_member *me)
{
	return sleep_state(sleep_load(me->seat.slot)) == ASLEEP;
}

void nu_descriptor_rest_if_idle(struct nudge_member *me)
{
	if (descriptor_has_work(me))
		descriptor_keep_readable(me);
	else if (!is_armed(me))
		nu_descriptor_settle(me);
}

/* A turn that had messages is followed by a wait in the host's loop, in which we may spin. */
static void begin_wait(struct nudge_member *me)
{
	nu_spinner_end(&me->spinner, true);
	if (!(me->seat.flags & NUDGE_MEMBER_NO_SPIN))
		nu_spinner_begin(&me->spinner, false);
}

/* A signal has no edge to renew: the one for this news has been sent, or is on its way. */
void nu_descriptor_after_turn(struct nudge_member *me)
{
	if (sleeper_is_polled(&me->sleeper) && me->spinner.received)
		begin_wait(me);
	bool needs_settling = sleeper_is_polled(&me->sleeper)
	                              ? !is_armed(me) || descriptor_has_work(me)
	                              : !is_armed(me) && !member_news(me);

	if (needs_settling)
		nu_descriptor_settle(me);
}

int nudge_fd(struct nudge_member *me)
{
	int error = member_check(me);
	int fd = error ? error : nu_sleeper_fd_for_host(&me->sleeper);

	/* From now on the host may go to sleep without telling us. */
	if (fd >= 0 && !me->sleeper.always_armed) {
		sleeper_stay_armed(&me->sleeper);
		spinner_skip(&me->spinner, QUIET_START);
		reader_set_may_defer(&me->reader, false);
		nu_reader_park_if_deferred(&me->reader);
		nu_reminder_start_timer(&me->reminder);
		/* Even if it is to be kicked, so that the word names the latch that it has now. */
		sleeper_arm(&me->sleeper);
		nu_descriptor_settle(me);
	}
	return fd;
}
