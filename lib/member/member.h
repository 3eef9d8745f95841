/*
 * member.h: a member, which is only the sum of the parts that the lower layers define.
 *
 * Each part is changed by its own module's functions. The files of this folder have the calls that
 * take a member, and decide in which order the parts are asked. One thread at a time uses a
 * member, though a signal handler on that thread may come in at any step.
 */
#ifndef NUDGE_MEMBER_MEMBER_H
#define NUDGE_MEMBER_MEMBER_H

#include "barrier/acks.h"
#include "barrier/late.h"
#include "channel/read/turn.h"
#include "channel/write/writer.h"
#include "latch/sleeper.h"
#include "reason/handler_table.h"
#include "reason/taker.h"
#include "wait/news.h"
#include "wait/pacer.h"
#include "wait/reminder.h"
#include "wait/spinner.h"

/* Ends a member's dealings with queues. Unless it @has_slot, this must touch nothing shared. */
typedef void desk_closer(struct nudge_member *me, bool has_slot);

struct nudge_member {
	struct seat seat;
	struct sleeper sleeper;
	struct taker taker;
	struct acks acks;
	struct turn turn;
	struct reminder reminder;
	struct spinner spinner;
	struct pacer pacer;
	struct reader reader;
	struct writer writer;
	struct handler_table handlers;
	struct late late;
	struct nudge_waitset *waitset; /* or NULL */

	/* NULL until a queue is named. job/ is a layer above, and is linked only if it is used. */
	struct desk *desk;
	desk_closer *close_desk;
	bool is_worker; /* it serves a queue */
};

/*
 * Each call that touches the slot begins with this: seat_check(), or -EINVAL for no member. It is
 * async-signal-safe, and a child may call it.
 */
static inline int member_check(const struct nudge_member *me)
{
	return likely(me) ? seat_check(&me->seat) : -EINVAL;
}

static inline void member_set_desk(struct nudge_member *me, struct desk *desk, desk_closer *close)
{
	me->desk = desk;
	me->close_desk = close;
}

static inline void member_become_worker(struct nudge_member *me)
{
	me->is_worker = true;
}

/*
 * Those of @reasons that the host may be given. A slow caller's NUDGE_JOB can reach a later owner
 * of the worker's slot, which would not know what to do with it.
 */
static inline uint64_t member_own_reasons(const struct nudge_member *me, uint64_t reasons)
{
	return me->is_worker ? reasons : reasons & ~NUDGE_JOB;
}

/*
 * What a take returns in a child or after an eviction. It leads the host to nudge_receive() or
 * nudge_job_take(), which can return the error. A NULL @me has no reasons.
 */
static inline uint64_t member_reasons_without_slot(const struct nudge_member *me)
{
	return me ? member_own_reasons(me, NUDGE_CHANNEL | NUDGE_JOB) : 0;
}

/* The reasons that a take would find. */
static inline uint64_t member_news(const struct nudge_member *me)
{
	return member_own_reasons(me, news_peek(&me->reader));
}

/* A take has found @reasons. An event loop's own fds count as other work: we cannot see them. */
static inline void member_begin_turn(struct nudge_member *me, uint64_t reasons, bool in_signal)
{
	bool has_fds = me->waitset || sleeper_is_polled(&me->sleeper);

	turn_begin(&me->turn, reasons & ~NUDGE_CHANNEL || has_fds, in_signal);
}

/* Whether a barrier that the handlers have dealt with is still to be acknowledged. */
static inline bool member_holds_back_acks(const struct nudge_member *me)
{
	return acks_are_held_back(&me->acks, &me->seat);
}

#endif
