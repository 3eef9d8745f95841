/*
 * waitset.c: one wait for reasons, the host's fds and deaths.
 *
 * The member is armed only around a poll that may sleep, so while it is busy or spins its senders
 * make no system call.
 */
#include <stdlib.h>

#include "latch/pollable.h"
#include "latch/signal.h"
#include "member/descriptor.h"
#include "member/wait.h"
#include "wait/host_fds.h"
#include "wait/watches.h"

/* It is its member's `waitset` until the host destroys it, which it must before the leave. */
struct nudge_waitset {
	struct nudge_member *me;
	struct fd poller;
	struct host_fds fds;
	struct watches watches;
};

int nudge_waitset_create(struct nudge_member *me, struct nudge_waitset **result)
{
	int error = result ? member_check(me) : -EINVAL;
	struct fd poller;

	if (error || me->waitset)
		return error ? error : -EEXIST;
	/* A signal's handler ends the poll by itself. Any other wake-up needs an fd. */
	error = me->sleeper.latch->interrupts ? 0 : nu_sleeper_need_fd(&me->sleeper);
	if (!error)
		error = nu_poller_open(&poller, sleeper_source(&me->sleeper));
	if (error)
		return error;
	struct nudge_waitset *set = malloc(sizeof *set);

	if (!set) {
		nu_poller_close(&poller, false);
		return -ENOMEM;
	}
	*set = (struct nudge_waitset){
		.me = me,
		.poller = poller,
		.fds = {.poller = poller},
		.watches = watches_none(&me->seat, poller),
	};
	/* An empty sleep, so that the sleep word names the latch that we may have moved to. */
	nu_wait_finish_sleep(me, nu_wait_prepare_sleep(me));
	descriptor_keep_readable(me);
	*result = me->waitset = set;
	return 0;
}

void nudge_waitset_destroy(struct nudge_waitset *set)
{
	if (!set)
		return;
	bool inherited = seat_is_inherited(&set->me->seat);

	nu_watches_free(&set->watches, inherited);
	nu_host_fds_free(&set->fds);
	nu_poller_close(&set->poller, inherited);
	set->me->waitset = NULL;
	free(set);
}

/* A child shares its parent's epoll set, so it must not change even the fds in one. */
static int check(const struct nudge_waitset *set)
{
	return set ? member_check(set->me) : -EINVAL;
}

static int check_events(const struct nudge_waitset *set, uint32_t events)
{
	return events & ~(NUDGE_READABLE | NUDGE_WRITABLE | NUDGE_HANGUP) ? -EINVAL : check(set);
}

int nudge_waitset_add(struct nudge_waitset *set, int fd, uint32_t events, void *data)
{
	int error = check_events(set, events);

	return error ? error : nu_host_fds_add(&set->fds, fd, events, data);
}

int nudge_waitset_change(struct nudge_waitset *set, int fd, uint32_t events, void *data)
{
	int error = check_events(set, events);

	return error ? error : nu_host_fds_change(&set->fds, fd, events, data);
}

int nudge_waitset_remove(struct nudge_waitset *set, int fd)
{
	int error = check(set);

	return error ? error : nu_host_fds_remove(&set->fds, fd);
}

int nudge_waitset_watch(struct nudge_waitset *set, nudge_id member, void *data)
{
	int error = check(set);

	return error ? error : nu_watches_add(&set->watches, member, data);
}

int nudge_waitset_unwatch(struct nudge_waitset *set, nudge_id member)
{
	int error = check(set);

	return error ? error : nu_watches_remove(&set->watches, member);
}

/* Returns 0 or an error. The @events must have room for one more. */
static int poll_once(struct nudge_waitset *set, int64_t deadline, const sigset_t *mask,
                     struct events *events)
{
	struct ready ready[MAX_READY];
	int n = nu_poller_wait(set->poller, deadline, mask, ready, events_room(events));

	for (int i = 0; i < n; i++)
		if (ready[i].source == SOURCE_FD)
			nu_host_fds_report(&set->fds, &ready[i], events);
		else if (ready[i].source == SOURCE_PROCESS)
			nu_watches_note_exit(&set->watches, ready[i].number);
		else if (!member_check(set->me)) /* the latch, unless it is the next owner's */
			nu_pollable_drain(&set->me->sleeper);
	return n < 0 ? n : 0;
}

static bool has_news(const struct nudge_waitset *set, struct goal goal)
{
	return wait_is_over(set->me, goal) || nu_watches_need_look(&set->watches);
}

/* poll_once(), with the member armed. */
static int sleep_once(struct nudge_waitset *set, struct goal goal, int64_t deadline,
                      struct events *events)
{
	struct nudge_member *me = set->me;
	uint32_t armed = nu_wait_prepare_sleep(me);
	struct masks masks;
	int error;

	if (has_news(set, goal))
		deadline = AT_ONCE;
	if (deadline == AT_ONCE || !me->sleeper.latch->interrupts) {
		error = poll_once(set, deadline, NULL, events);
	} else {
		bool may_sleep = nu_signal_mask(&me->sleeper, armed, &masks);

		error = poll_once(set, may_sleep ? deadline : AT_ONCE, &masks.during, events);
		nu_signal_restore_mask(&masks);
	}
	nu_wait_finish_sleep(me, armed);
	return error;
}

/*
 * Polls between a spin's rests, and returns whether that has ended the wait. Only news counts as a
 * catch, so a host that mostly waits for its own fds soon stops spinning. A member that is always
 * armed never comes here, so a poll may drain the latch without arming again.
 */
static bool spin(struct nudge_waitset *set, struct goal goal, int64_t deadline,
                 struct events *events)
{
	struct spinner *spinner = &set->me->spinner;

	nu_spinner_begin(spinner, has_news(set, goal));
	for (bool has_rested = false; spinner_is_before(spinner, deadline); has_rested = true) {
		if (poll_once(set, AT_ONCE, NULL, events) || nu_watches_need_look(&set->watches))
			break; /* gather() polls again if there is room, and reports any error */
		/* An fd that was ready at once is no miss. */
		if (events->count && has_rested)
			nu_spinner_end(spinner, false);
		if (events->count || nu_spinner_rest(spinner, &set->me->reader, goal.reasons)) {
			spinner_cancel(spinner);
			return true;
		}
	}
	spinner_cancel(spinner);
	return !events_room(events);
}

/* Fds are polled even when reasons are pending, so that a storm of sends cannot starve them. */
static int gather(struct nudge_waitset *set, struct goal goal, int64_t deadline,
                  struct events *events)
{
	for (;;) {
		int64_t until = (int64_t)min64(deadline, set->watches.next_probe);
		int error;

		nu_watches_report(&set->watches, events);
		if (!events_room(events))
			return 0;
		if (events->count)
			until = AT_ONCE;
		if (reminder_is_noted(&set->me->reminder) && !member_check(set->me))
			until = nu_reminder_heed(&set->me->reminder, until);
		if (wait_may_spin(set->me, until) && spin(set, goal, until, events))
			return 0;
		/* Arming is only for a sleep, but a polled member must arm after a drain. */
		if ((until == AT_ONCE || has_news(set, goal)) &&
		    !sleeper_is_polled(&set->me->sleeper))
			error = poll_once(set, AT_ONCE, NULL, events);
		else
			error = sleep_once(set, goal, until, events);
		nu_watches_report(&set->watches, events);
		if (events->count || wait_is_over(set->me, goal))
			return 0;
		if (error || deadline_passed(deadline))
			return error ? error : -ETIMEDOUT;
	}
}

int nudge_waitset_wait(struct nudge_waitset *set, int64_t timeout, uint64_t *reasons,
                       struct nudge_event *array, size_t capacity)
{
	if (!set || !array || !capacity)
		return -EINVAL;
	struct events events = {array, 0, (int)min64(capacity, MAX_READY)};
	int error = check(set);

	if (!error)
		error = gather(set, nu_wait_begin(set->me), deadline_after(timeout), &events);
	error = nu_wait_end(set->me, error, reasons);
	return error ? error : events.count;
}
