/* room.c: getting past whoever is in a publisher's way. */
#include "member/room.h"

#include "channel/backlog.h"
#include "member/take.h"
#include "os/deadline.h"
#include "reap/reap.h"
#include "reap/sweep.h"
#include "wait/deadlock.h"

static void before_attempt(struct room_wait *room)
{
	room->goal = wait_goal(room->me, NUDGE_ROOM);
	nu_interest_renew(&room->interest);
	writer_forget_refusal(&room->me->writer);
}

void nu_room_begin(struct room_wait *room, struct nudge_member *me, int64_t timeout)
{
	take_recover(me);
	*room = (struct room_wait){
		.me = me,
		.interest = nu_interest_begin(&me->seat, NUDGE_ROOM),
		.deadline = deadline_after(timeout),
		.may_sweep = true,
	};
	before_attempt(room);
}

/* A pool that ran out may be full of what dead members held. The small one cannot run out so. */
static int sweep_block_users(const struct seat *seat)
{
	uint64_t slots[MAX_WORDS] = {0};

	nu_block_add_holders(seat->bus, &seat->bus->large, slots);
	nu_block_add_holders(seat->bus, &seat->bus->backlog, slots);
	nu_backlog_add_readers(seat->bus, slots);
	return nu_sweep_slots(seat, slots);
}

/* Returns above 0 if anyone that may have been in the way has gone, else 0 or an error. */
static int reap_obstacles(const struct room_wait *room)
{
	const struct seat *seat = &room->me->seat;
	struct refusal refusal = room->me->writer.refusal;
	int error = refusal.held_by ? nu_reap_if_dead(seat, refusal.held_by) : 0;

	if (error < 0)
		return error;
	if (refusal.held_by && slot_has_moved_on(seat->bus, refusal.held_by))
		return 1;
	return refusal.pool_ran_out && room->may_sweep ? sweep_block_users(seat) : 0;
}

/* Returns 0 to try again. It sleeps until the next probe at most: the dead send no NUDGE_ROOM. */
static int wait_for_room(struct room_wait *room, enum need need, nudge_id held_by)
{
	struct nudge_member *me = room->me;
	/* Only we can read our messages, whereas a queue that only we serve may gain a worker. */
	bool is_hopeless = need == NEEDS_READER && held_by == me->seat.id;

	if (room->deadline != AT_ONCE &&
	    (is_hopeless || nu_deadlock_found(&me->seat, need, held_by, &room->deadlocked_since)))
		return -EDEADLK;
	if (deadline_passed(room->deadline))
		return -EAGAIN;
	deadlock_waits_for(&me->seat, need, held_by);
	int error = nu_wait_for(me, room->goal, deadline_or_probe(room->deadline));

	room->may_sweep = error == -ETIMEDOUT;
	return error == -ETIMEDOUT ? 0 : error;
}

int nu_room_wait(struct room_wait *room)
{
	int result = reap_obstacles(room);

	if (result == 0)
		result = wait_for_room(room, NEEDS_READER, room->me->writer.refusal.held_by);
	if (result < 0)
		return result;
	before_attempt(room);
	return 0;
}

int nu_room_wait_for_worker(struct room_wait *room, nudge_id worker)
{
	int error = wait_for_room(room, NEEDS_WORKER, worker);

	if (!error)
		before_attempt(room);
	return error;
}

int nu_room_end(struct room_wait *room, int result)
{
	if (!member_check(room->me))
		deadlock_waits_for_nothing(&room->me->seat);
	if (result != -EAGAIN) {
		nu_interest_end(&room->interest);
		return result;
	}
	nu_interest_pass_to_host(&room->interest);
	/* A member that dies in the host's way never posts NUDGE_ROOM. */
	nu_reminder_note(&room->me->reminder, NUDGE_ROOM);
	return result;
}
