/*
 * interest.h: a blocking call's own use of NUDGE_ROOM or NUDGE_ACKED.
 *
 * The host may be waiting for the same reason, after an earlier call that did not block. So the
 * blocking call must give back a reason that it uses up, and must not leave one that the host
 * never asked for.
 */
#ifndef NUDGE_REASON_INTEREST_H
#define NUDGE_REASON_INTEREST_H

#include "bus/seat.h"

/* It lives on the stack of one call. */
struct interest {
	const struct seat *seat;
	uint64_t reason;
	bool host_wants_it; /* the reason was awaited or pending before the call */
	bool used_up;       /* the call has taken the reason */
};

/* @reason is NUDGE_ROOM or NUDGE_ACKED. This only notes whether the host wants it too. */
struct interest nu_interest_begin(const struct seat *seat, uint64_t reason);

/* Takes the reason if it is pending, and asks for it afresh. Then test the condition again. */
void nu_interest_renew(struct interest *interest);

/*
 * Ends a call whose condition is not met, so that the host gets the reason when it may be. The
 * interest must have been renewed.
 */
void nu_interest_pass_to_host(const struct interest *interest);

/* Ends any other call, leaving no trace of it. In a child or an evicted member it does nothing. */
void nu_interest_end(const struct interest *interest);

#endif
