/* SPDX-License-Identifier: MIT */
/* chaos_worker.c: an actor with a random latch, policy and way of waiting, doing random things. */
#include "chaos.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>

#include "checker.h"
#include "support/random.h"
#include "support/spinning.h"

#define SPARE_SLOTS 3 /* few, so that joiners often have to reap */

bool named;

static _Thread_local uint64_t rng;
static _Thread_local struct actor actor;
static _Thread_local struct post *post;
static _Thread_local bool reads; /* if not, it may block in a publish */

static void join(int number)
{
	static const uint32_t latches[] = {NUDGE_LATCH_EVENTFD, NUDGE_LATCH_SIGNALFD,
	                                   NUDGE_LATCH_AUTO, NUDGE_LATCH_FUTEX, NUDGE_LATCH_SIGNAL};
	uint32_t latch = latches[random_below(&rng, COUNT(latches))];
	bool has_fd = latch != NUDGE_LATCH_FUTEX && latch != NUDGE_LATCH_SIGNAL;
	uint32_t flags = one_in(&rng, 2) ? NUDGE_MEMBER_NO_SPIN : 0;

	if (named && latch == NUDGE_LATCH_EVENTFD)
		latch = NUDGE_LATCH_FIFO;
	if (number != WITNESS && one_in(&rng, 4))
		flags |= NUDGE_MEMBER_DROP;
	actor_join(&actor, number, latch, flags);

	reads = number == WITNESS || !one_in(&rng, 4);
	if (number == WITNESS)
		actor_subscribe_to_all(&actor, named ? "" : "c/");
	else if (reads)
		actor_subscribe(&actor, random_below(&rng, TOLD_CHANNEL));
	if (reads && latch != NUDGE_LATCH_SIGNAL && one_in(&rng, 2))
		use_handlers(&actor);
	take_post(&actor, has_fd ? random_below(&rng, IN_WAITSET + 1) : IN_WAIT);
	spin_at_once(actor.me);
	if (number == WITNESS || one_in(&rng, 2))
		serve_jobs(&actor);
}

static void rejoin(void)
{
	quit_post(&actor);
	join(actor.number);
}

static struct shape random_shape(void)
{
	struct shape shape = {.parts = one_in(&rng, 3) ? 1 + random_below(&rng, MAX_PARTS) : 1,
	                      .padding = random_below(&rng, one_in(&rng, 50) ? MAX_PADDING : 100)};

	/* Later channels are quieter, so that their readers sleep while the log wraps. */
	for (unsigned part = 0; part < shape.parts; part++)
		shape.channels[part] = random_below(&rng, 1 + random_below(&rng, TOLD_CHANNEL));
	return shape;
}

static int publish_in_two_steps(int64_t timeout)
{
	uint32_t choice = random_below(&rng, 200);

	if (actor_prepare(&actor, random_shape(), timeout) == -EAGAIN)
		return -EAGAIN;
	if (one_in(&rng, 20))
		sched_yield(); /* the host's own commit, during which a kill or stop may fall */
	if (choice == 0) {
		rejoin();
	} else if (choice < 25) {
		note_preparation(&actor, PERHAPS_PREPARED);
		nudge_abort(actor.me);
		note_preparation(&actor, UNPREPARED);
	} else {
		note_attempt(&actor);
		note_outcome(&actor, MUST(nudge_commit(actor.me)));
	}
	return 0;
}

static void publish(void)
{
	int64_t timeout = !reads && one_in(&rng, 2) ? NUDGE_FOREVER : 0;
	int result = one_in(&rng, 4) ? publish_in_two_steps(timeout)
	                             : actor_publish(&actor, random_shape(), timeout);

	EXPECT(result == 0 || timeout == 0);
	note_refusal(&actor, result);
}

static void change_subscription(void)
{
	unsigned channel = random_below(&rng, TOLD_CHANNEL);

	if (actor.subscribed >> channel & 1)
		actor_unsubscribe(&actor, channel);
	else
		actor_subscribe(&actor, channel);
}

static void do_an_action(void)
{
	const struct shape told = {.parts = 1, .channels = {TOLD_CHANNEL}};
	uint32_t choice = random_below(&rng, 1000);

	if (choice < 2) {
		rejoin();
	} else if (choice < 5 && !post->in_barrier) {
		start_barrier(&actor);
	} else if (choice < 40 && reads) {
		change_subscription();
	} else if (choice < 100) {
		ping((int)random_below(&rng, WORKERS));
	} else if (choice < 140) {
		note_refusal(&actor, actor_publish(&actor, told, 0));
	} else if (choice < 340 && ledger_has_room(actor.number)) {
		note_refusal(&actor, ledger_put(actor.me, actor.number, 0));
	} else {
		publish();
	}
	post->quota--;
}

void work(int number, uint64_t seed)
{
	uint64_t reasons = 0;

	rng = seed;
	post = &board->posts[number];
	post->awake = true;
	join(number);
	while (!(reasons & QUIT)) {
		if (post->quota > 0 && !post->refused) {
			do_an_action();
			reasons = one_in(&rng, 4) ? take_reasons(&actor) : 0;
		} else {
			reasons = sleep_until_woken(&actor);
		}
		/* Whatever it leaves unread must raise the reason again. */
		act_on(&actor, reasons, one_in(&rng, 4) ? 1 + random_below(&rng, 3) : UINT_MAX);
	}
	quit_post(&actor);
}

/* == For the supervisor == */

struct nudge_bus_options small_bus_options(void)
{
	return (struct nudge_bus_options){.size = sizeof(struct nudge_bus_options),
	                                  .members = WORKERS + SPARE_SLOTS,
	                                  .subscriptions = 1,
	                                  .max_payload = sizeof(struct payload),
	                                  .max_batch = 32 * KIB,
	                                  .queues = 1,
	                                  .queue_jobs = 16,
	                                  .queue_size = 32 * KIB,
	                                  .backlog_limit = 40 * KIB,
	                                  .backlog_size = 80 * KIB /* runs out at times */};
}

void open_small_bus(void)
{
	struct nudge_bus_options options = small_bus_options();

	MUST(named ? nudge_bus_open(bus_path, &options, &bus) : nudge_bus_create(&options, &bus));
}

void assign(int number, int actions)
{
	nudge_id id = board->posts[number].id; /* once it has work, it may join anew */
	int result;

	board->posts[number].quota = actions;
	result = nudge_send(bus, id, WORK);
	EXPECT(result == 0 || result == -ESRCH);
}

bool all_workers_are_done(void)
{
	/* The first pass shows that the publishers have finished, the second that all arrived. */
	for (int pass = 0; pass < 2; pass++)
		for (int number = WITNESS; number < WORKERS; number++)
			if (!board->posts[number].id || unfinished(number))
				return false;
	return true;
}
