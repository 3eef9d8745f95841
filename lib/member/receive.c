/* receive.c: handing out messages, and doing other business whenever the inbox is empty. */
#include "member/descriptor.h"
#include "member/take.h"
#include "reap/patrol.h"

static inline bool next_alike(struct reader *reader, struct nudge_message *message)
{
	return inbox_next_alike(&reader->inbox, &reader->subscriptions, message);
}

static bool next_any(struct reader *reader, struct nudge_message *message)
{
	return nu_inbox_next(&reader->inbox, &reader->subscriptions, message);
}

/* The gap of a NUDGE_MEMBER_DROP member, which covers every channel. */
static struct nudge_message gap_for_everything(uint64_t position)
{
	static const alignas(8) char empty[1];

	return (struct nudge_message){
		.channel = empty,
		.data = empty,
		.position = position,
		.flags = NUDGE_GAP | NUDGE_PREFIX | NUDGE_LAST,
	};
}

static void end_turn(struct nudge_member *me)
{
	turn_end(&me->turn, sleeper_has_host_handler(&me->sleeper));
}

/* Fetches until there is a wanted @message. Returns 1, 0 if there is none, or an error. */
static int refill(struct nudge_member *me, struct nudge_message *message)
{
	struct reader *reader = &me->reader;
	uint64_t gap = 0;
	int fetched;

	/* A member that publishes is not paced: its own publisher may be waiting for it. */
	if (!me->spinner.published && !(me->seat.flags & NUDGE_MEMBER_NO_SPIN))
		pacer_before_fetch(&me->pacer);
	while ((fetched = nu_reader_fetch(reader, &gap)) == FETCHED_RECORDS) {
		if (next_alike(reader, message) || next_any(reader, message))
			break;
		/* A member that stayed unparked now would only watch others' batches go by. */
		reader_set_may_defer(reader, false);
	}
	if (fetched < 0)
		return fetched;
	pacer_count_fetch(&me->pacer, fetched == FETCHED_RECORDS && inbox_has_room(&reader->inbox));
	reader_count_wake_up(reader, fetched != FETCHED_NOTHING);
	if (fetched == FETCHED_NOTHING) {
		end_turn(me);
		reader_set_may_defer(reader, false);
		if (me->sleeper.always_armed)
			nu_descriptor_after_turn(me);
		return 0;
	}
	if (fetched == FETCHED_GAP)
		*message = gap_for_everything(gap);
	reader_set_may_defer(reader, me->spinner.hot && !me->sleeper.always_armed);
	descriptor_keep_readable(me);
	return 1;
}

/* The host may sleep on this 0 without asking what is pending, so it is sent a fresh wake-up. */
static int stop_early(struct nudge_member *me)
{
	end_turn(me); /* first, since a take in the signal's handler begins the next */
	if (me->sleeper.always_armed)
		nu_descriptor_settle(me);
	return 0;
}

static inline void acknowledge_what_is_read(struct nudge_member *me)
{
	if (unlikely(member_holds_back_acks(me)))
		nu_acks_make_if_read(&me->acks, &me->reader);
}

/* The host is done with all that it has been given, which is the time for other business. */
static int receive_more(struct nudge_member *me, struct nudge_message *message)
{
	take_recover(me);
	patrol_in_passing(&me->seat);
	acknowledge_what_is_read(me);
	if (reminder_deliver(&me->reminder)) /* so that it ends a turn, as any reason does */
		descriptor_keep_readable(me);
	bool turn_is_over = nu_turn_advance(&me->turn, &me->reader, taker_barrier_due(&me->taker),
	                                    acks_latest(&me->seat));
	int result = turn_is_over ? stop_early(me) : refill(me, message);

	if (result == 0)
		acknowledge_what_is_read(me);
	return result;
}

static NOINLINE int receive_slowly(struct nudge_member *me, struct nudge_message *message)
{
	int result = next_any(&me->reader, message) ? 1 : receive_more(me, message);

	if (result > 0)
		spinner_count_received(&me->spinner);
	return result;
}

int nudge_receive(struct nudge_member *me, struct nudge_message *message)
{
	int error = likely(message) ? member_check(me) : -EINVAL;

	if (unlikely(error))
		return error;
	if (unlikely(!next_alike(&me->reader, message)))
		return receive_slowly(me, message);
	spinner_count_received(&me->spinner);
	return 1;
}
