/*
 * cancel.c: two recipes for a cancel that, however late it comes, cannot hit the next request.
 * A reason says only "look": the canceller names the request by its number, and the worker
 * ignores any number but that of the request in hand.
 */
#include "support/api.h"

struct recipe {
	void (*cancel)(struct nudge_member *me, nudge_id worker, uint64_t request);
	bool (*cancelled)(struct nudge_member *me, uint64_t request);
};

static _Atomic uint64_t *latest_cancelled; /* one for each worker, in the host's shared memory */

/* The number only rises, so a late cancel cannot overwrite one for the request in hand. */
static void cancel_beside_reason(struct nudge_member *me, nudge_id worker, uint64_t request)
{
	uint64_t seen = *latest_cancelled;

	(void)me;
	while (seen < request && !atomic_compare_exchange_weak(latest_cancelled, &seen, request))
		continue;
	OK(nudge_send(bus, worker, CANCEL));
}

static bool cancelled_beside_reason(struct nudge_member *me, uint64_t request)
{
	return (nudge_take(me) & CANCEL) && *latest_cancelled == request;
}

/* With no memory to share, the worker listens on a channel that is named for its id. */
static const char *channel_of(nudge_id worker)
{
	static char name[32];

	snprintf(name, sizeof name, "cancel/%llu", (unsigned long long)worker);
	return name;
}

static void cancel_by_tag(struct nudge_member *me, nudge_id worker, uint64_t request)
{
	OK(nudge_publish_wait(me, channel_of(worker), NULL, 0, request, NUDGE_FOREVER));
}

static bool cancelled_by_tag(struct nudge_member *me, uint64_t request)
{
	struct nudge_message message;
	bool cancelled = false;

	while (nudge_receive(me, &message) > 0)
		cancelled |= message.tag == request;
	return cancelled;
}

static void check_recipe(struct recipe recipe)
{
	struct peer worker;

	latest_cancelled = shared_memory(sizeof *latest_cancelled);
	if (spawn(&worker)) {
		struct nudge_member *me = join_latched();

		ready(listening(me, channel_of(nudge_self(me))));
		/* Request 1 is over, and its cancel arrives during request 2. */
		OK(nudge_wait(me, NUDGE_FOREVER, NULL));
		EXPECT(!recipe.cancelled(me, 2));
		reach(1);
		/* The cancel of request 2 is followed by another late one. */
		await_step(2);
		EXPECT(recipe.cancelled(me, 2));
		EXPECT(!recipe.cancelled(me, 3));
		finish();
	}

	struct nudge_member *me = join();

	recipe.cancel(me, worker.id, 1);
	await_step(1);
	recipe.cancel(me, worker.id, 2);
	recipe.cancel(me, worker.id, 1);
	reach(2);
	await_exit(&worker);
}

TEST(a_number_beside_the_reason_keeps_a_late_cancel_off_the_next_request, .on = ANY_LATCH)
{
	check_recipe((struct recipe){cancel_beside_reason, cancelled_beside_reason});
}

TEST(a_number_in_the_tag_keeps_a_late_cancel_off_the_next_request, .on = ANY_LATCH)
{
	check_recipe((struct recipe){cancel_by_tag, cancelled_by_tag});
}
