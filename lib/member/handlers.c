/* handlers.c: adding and removing handlers, and calling them in a way that survives a jump. */
#include "member/handlers.h"

#include "member/descriptor.h"
#include "member/take.h"

int nudge_on(struct nudge_member *me, uint64_t reason, nudge_handler *handler, void *data)
{
	int error = handler && nu_handler_table_can_handle(reason) ? member_check(me) : -EINVAL;

	if (!error)
		error = nu_handler_table_add(&me->handlers, &me->taker.frame, reason,
		                             (struct handler){handler, data});
	/* A signal that came while there was no handler took nothing and did not arm again. */
	if (!error)
		nu_sleeper_interrupt(&me->sleeper);
	return error;
}

/* It touches nothing shared and makes no member_check(), so a child may call it as it tidies up. */
int nudge_off(struct nudge_member *me, uint64_t reason)
{
	if (!me || !nu_handler_table_can_handle(reason))
		return -EINVAL;
	return nu_handler_table_remove(&me->handlers, &me->taker.frame, reason);
}

struct calls {
	struct nudge_member *me;
	uint64_t reasons; /* to run the handlers of; afterwards, those that had one */
	uint64_t in_hand; /* taken by this dispatch, and not yet given to a handler */
};

/*
 * Any of the calls may never return. So before each the taker is told what is in hand, and a host
 * that polls is made sure to come back for that.
 */
static void call_each(void *argument)
{
	struct calls *calls = argument;
	struct nudge_member *me = calls->me;
	uint64_t outer = taker_in_hand(&me->taker); /* of the dispatches that this one is inside */
	struct handler copies[REASONS];
	uint32_t n;

	calls->reasons = nu_handler_table_copy(&me->handlers, calls->reasons, copies);
	FOR_EACH_BIT(n, 0, calls->reasons) {
		calls->in_hand &= ~NUDGE_REASON(n);
		taker_set_in_hand(&me->taker, outer | calls->in_hand);
		descriptor_keep_readable(me);
		copies[n].function(me, NUDGE_REASON(n), copies[n].data);
		if (member_check(me)) /* the handler has forked, and this is the child */
			break;
		/* If more is in hand now, the handler made a dispatch and jumped back out of it. */
		uint64_t dropped = taker_in_hand(&me->taker) & ~(outer | calls->in_hand);

		if (unlikely(dropped))
			nu_take_put_back(me, dropped);
	}
	taker_set_in_hand(&me->taker, outer);
}

uint64_t nu_handlers_run(struct nudge_member *me, uint64_t taken, uint64_t reasons)
{
	struct calls calls = {me, taken & reasons, taken & ~NUDGE_CHANNEL};

	if (!(calls.reasons & handler_table_enabled(&me->handlers))) /* no frame is needed */
		return 0;
	return nu_frame_call(&me->taker.frame, call_each, &calls) ? calls.reasons : 0;
}
