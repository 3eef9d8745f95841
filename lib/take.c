/*
 * take.c: taking reasons, and a member's side of a barrier.
 *
 * [barrier] A starter posts its reasons, advances the counter, then posts NUDGE_BARRIER. A member
 * that takes NUDGE_BARRIER reads the counter, then takes again. All are seq_cst, so it then has
 * the reasons of every barrier up to the one it read.
 */
#include "take.h"

#include <errno.h>

#include "latch/latch.h"
#include "reason.h"

/* Drain, then arm: the other way round could swallow the wake-up that the arming asked for. */
static void rearm(struct nudge_member *me)
{
	int saved = errno;

	if (me->sleeper.latch->drain)
		me->sleeper.latch->drain(me);
	errno = saved;
	nu_arm(me);
}

void nu_keep_readable(struct nudge_member *me)
{
	if (is_polled(me) && peek(me))
		wake(me->bus, me->id);
}

void nu_settle(struct nudge_member *me)
{
	if (sleep_state(LOAD(me->slot->sleep, seq_cst)) == ASLEEP || peek(me)) /* [sleep] */
		return;
	rearm(me);
	/* What came just before the arming asked for no wake-up. */
	if (peek(me))
		wake(me->bus, me->id);
}

static uint64_t grab_with_barriers(struct nudge_member *me, uint64_t *barrier)
{
	uint64_t reasons = grab(me);

	*barrier = 0;
	for (uint64_t latest = reasons; unlikely(latest & NUDGE_BARRIER); reasons |= latest) {
		*barrier = LOAD(me->bus->header->barrier, seq_cst); /* [barrier] */
		latest = grab(me);
	}
	/* A slow starter's NUDGE_BARRIER can arrive after a later one has covered it. */
	return *barrier > acked(me) ? reasons : reasons & ~NUDGE_BARRIER;
}

uint64_t nu_take(struct nudge_member *me, uint64_t *barrier)
{
	/* With messages to read the fd would have to be made readable again, so leave it be. */
	if (me->sleeper.always_armed && !(is_polled(me) && reader_has_news(me)))
		rearm(me);
	uint64_t reasons = grab_with_barriers(me, barrier) & ~NUDGE_CHANNEL;

	/* [waiters] Each of these is sent until it is taken; the retry asks again. */
	if (unlikely(reasons & NUDGE_ROOM))
		bitmap_clear(me->bus->bitmaps[BITMAP_ROOM], me->index);
	if (unlikely(reasons & NUDGE_ACKED))
		bitmap_clear(me->bus->bitmaps[BITMAP_ACKED], me->index);
	if (!reader_has_news(me))
		return reasons;
	nu_keep_readable(me);
	return reasons | NUDGE_CHANNEL;
}

uint64_t nu_hand_over(struct nudge_member *me)
{
	taking_begin(me);
	uint64_t barrier, reasons = nu_take(me, &barrier);

	raise_to(&me->taker.barrier_due, barrier);
	if (reasons & NUDGE_APP_REASONS)
		STORE(me->taker.owed, true, relaxed);
	taking_end(me);
	return reasons;
}

void nu_put_back(struct nudge_member *me, uint64_t reasons)
{
	if (reasons & ~NUDGE_CHANNEL)
		FETCH_OR(*me->pending, reasons & ~NUDGE_CHANNEL, seq_cst); /* [sleep] */
	nu_keep_readable(me);
}

uint64_t nudge_take(struct nudge_member *me)
{
	uint64_t reasons = me ? nu_hand_over(me) : 0;

	if (reasons && nu_signal_in_handler(me))
		note_interruption(me);
	return reasons;
}

uint64_t nudge_pending(const struct nudge_member *me)
{
	return me ? peek(me) : 0;
}

int nudge_fd(struct nudge_member *me)
{
	int error = me ? nu_latch_need_fd(me) : -EINVAL;

	if (error)
		return error;
	if (!me->sleeper.always_armed) {
		me->sleeper.always_armed = true;
		me->reader.may_linger = false;
		nu_reader_park(me);
		rearm(me);
		nu_keep_readable(me);
	}
	return me->sleeper.fd;
}

void nu_acknowledge(struct nudge_member *me, uint64_t barrier)
{
	if (acked(me) >= barrier)
		return;
	raise_to(&me->slot->acked, barrier); /* [waiters] Also publishes what we did about it. */
	nu_post_to(me->bus, BITMAP_ACKED, NUDGE_ACKED);
}

uint64_t nudge_barrier_due(const struct nudge_member *me)
{
	return me ? LOAD(me->taker.barrier_due, relaxed) : 0;
}

int nudge_barrier_ack(struct nudge_member *me, uint64_t barrier)
{
	if (!me || barrier > nudge_barrier_due(me))
		return -EINVAL;
	if (barrier == nudge_barrier_due(me))
		STORE(me->taker.owed, false, relaxed);
	nu_acknowledge(me, barrier);
	return 0;
}
