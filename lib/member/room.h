/*
 * room.h: what a refused publish, prepare or put does: reap the dead, then wait for room.
 *
 *	nu_room_begin(&room, me, timeout);
 *	do
 *		result = the attempt;
 *	while (result == -EAGAIN && (result = nu_room_wait(&room)) == 0);
 *	return nu_room_end(&room, result);
 *
 * An attempt comes before the first wait, because room may have come just before we asked for it.
 */
#ifndef NUDGE_MEMBER_ROOM_H
#define NUDGE_MEMBER_ROOM_H

#include "member/wait.h"
#include "reason/interest.h"

/* It lives on the stack of one call. NUDGE_ROOM has been asked for before each attempt. */
struct room_wait {
	struct nudge_member *me;
	struct interest interest;
	struct goal goal;
	int64_t deadline;
	int64_t deadlocked_since;
	bool may_sweep; /* at first, and after a wait that timed out: a sweep probes many members */
};

void nu_room_begin(struct room_wait *room, struct nudge_member *me, int64_t timeout);

/* May block until the deadline. Returns 0 when it is worth trying again, else the final error. */
int nu_room_wait(struct room_wait *room);

/* The same for a put, whose queue reaps its own dead. @worker is in its way, or is 0. */
int nu_room_wait_for_worker(struct room_wait *room, nudge_id worker);

/* Returns the call's @result. After -EAGAIN, the host is posted NUDGE_ROOM in time. */
int nu_room_end(struct room_wait *room, int result);

#endif
