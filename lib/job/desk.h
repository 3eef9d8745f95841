/*
 * desk.h: the part of a member that uses queues. It is made by the first call that names one.
 *
 * Its member has a bit in BITMAP_JOBS until it has left in good order. So whoever reaps it counts a
 * death in the header and posts NUDGE_JOB to every worker, and each of those then makes a round.
 */
#ifndef NUDGE_JOB_DESK_H
#define NUDGE_JOB_DESK_H

#include "base/bitmap.h"
#include "job/crew.h"
#include "job/ring.h"
#include "member/member.h"

/*
 * The member's dealings with one queue. `is_served`, `is_idle` and `is_holder` mirror its bits in
 * CREW_WORKERS, CREW_IDLE and CREW_HOLDERS.
 */
struct post {
	struct queue queue; /* all zero until the member names it */
	uint32_t held;      /* how many jobs it holds */
	bool is_served, is_idle, is_holder;
	bool is_new;        /* it has not been idle yet, and so trusts no lookout */
	bool was_lookout;   /* just before its last look: see worker.c */
	bool may_have_room; /* it may have freed a cell since it was last idle */
	bool must_relay;    /* a round has found jobs, for which nobody may have been called */
	uint64_t tick;      /* of its last look */
	uint64_t deaths;    /* the header's count at its last round */
	uint64_t duty_tick, duty_tail; /* when it last went on duty, and the queue's tail then */
};

struct desk {
	struct roster roster;
	struct post *last_named;
	struct post *served[MAX_QUEUES];
	uint32_t served_count;
	uint32_t next_served;    /* the index in `served` to look at first */
	uint32_t taken_in_a_row; /* since it was last idle; only a guess at what will be fastest */
	struct post posts[];     /* one for each of the bus's queues */
};

/*
 * Makes the member_check(), and finds the @post for the queue called @name. It makes the desk and
 * the queue if they are missing.
 */
int nu_desk_find_post(struct nudge_member *me, const char *name, struct post **post);

/* Writes @value to the member's bit in the queue's bitmap @which, and to its mirror, @flag. */
static inline void desk_set_bit(const struct desk *desk, const struct post *post,
                                enum crew_bitmap which, bool *flag, bool value)
{
	if (*flag != value) /* [crew] */
		bitmap_assign(post->queue.crew[which], desk->roster.seat->index, value);
	*flag = value;
}

/* Claims the queue's round for @tick. As a rule only one caller gets true, and must make it. */
bool nu_desk_round_is_due(const struct queue *queue, uint64_t tick);

/*
 * Makes a round: takes back the cells of members that have gone. Returns whether any job waits. It
 * calls no worker for them, which is left to the caller.
 */
bool nu_desk_make_round(struct desk *desk, const struct queue *queue);

/*
 * Ends the member's idleness, and hands its duties on: it calls another worker if a job waits, or
 * else posts a lookout if any worker holds a job.
 */
void nu_desk_relay(struct desk *desk, struct post *post);

/* Posts NUDGE_ROOM, if a producer has been refused since the last time. */
void nu_desk_offer_room(const struct queue *queue);

#endif
