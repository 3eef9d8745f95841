/*
 * watches.h: the members that a wait set watches.
 *
 * One that leaves or is reaped wakes its watchers: see reap/departures.h. One that dies wakes
 * nobody, so the poller is asked to report its process's exit. Where it cannot, we probe.
 */
#ifndef NUDGE_WAIT_WATCHES_H
#define NUDGE_WAIT_WATCHES_H

#include "bus/seat.h"
#include "os/deadline.h"
#include "wait/events.h"

/* `next_probe` is not NEVER while some watch, whose member is present, has no exit source. */
struct watches {
	const struct seat *seat;
	struct fd poller; /* borrowed from the wait set, which closes it */
	struct watch *list;
	uint32_t count, capacity;
	uint64_t departures; /* the bus's count at the last look */
	bool unfinished;     /* that look ran out of room for events */
	int64_t next_probe;
};

/* The struct starts as this, and not as all zeros. */
static inline struct watches watches_none(const struct seat *seat, struct fd poller)
{
	return (struct watches){.seat = seat, .poller = poller, .next_probe = NEVER};
}

/* nudge_waitset_watch() and _unwatch(). */
int nu_watches_add(struct watches *watches, nudge_id member, void *data);
int nu_watches_remove(struct watches *watches, nudge_id member);

/* A child may call it, with @inherited true: see os/poller.h. */
void nu_watches_free(struct watches *watches, bool inherited);

/* The poller has reported the exit source @number. */
void nu_watches_note_exit(struct watches *watches, int number);

/* Whether nu_watches_report() has anything to look at. It is part of the look for news. */
bool nu_watches_need_look(const struct watches *watches);

/* Adds an event for each member that has gone, as far as there is room, and forgets it. */
void nu_watches_report(struct watches *watches, struct events *events);

#endif
