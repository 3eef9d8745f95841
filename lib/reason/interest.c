/* interest.c: asking for a waiters' reason, and putting things back as they were. */
#include "reason/interest.h"

#include "reason/pending.h"
#include "reason/waiters.h"

struct interest nu_interest_begin(const struct seat *seat, uint64_t reason)
{
	bool awaited = bitmap_test(waiters_for(seat->bus, reason), seat->index); /* [waiters] */

	return (struct interest){
		.seat = seat,
		.reason = reason,
		.host_wants_it = awaited || pending_peek(seat) & reason,
	};
}

void nu_interest_renew(struct interest *interest)
{
	const struct seat *seat = interest->seat;

	interest->used_up |= pending_take_one(seat, interest->reason);
	bitmap_set(waiters_for(seat->bus, interest->reason), seat->index); /* [waiters] */
}

static void give_back(const struct interest *interest)
{
	if (interest->host_wants_it && interest->used_up)
		pending_post(interest->seat->bus, interest->seat->id, interest->reason);
}

/* Our bit is still set from the last renewal, and now stands for the host. */
void nu_interest_pass_to_host(const struct interest *interest)
{
	give_back(interest);
}

void nu_interest_end(const struct interest *interest)
{
	const struct seat *seat = interest->seat;

	if (seat_check(seat))
		return;
	give_back(interest);
	if (interest->host_wants_it) /* then our bit stays set, and stands for the host */
		return;
	bitmap_clear(waiters_for(seat->bus, interest->reason), seat->index); /* [waiters] */
	pending_take_one(seat, interest->reason);
}
