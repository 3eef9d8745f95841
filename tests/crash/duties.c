/* SPDX-License-Identifier: MIT */
/* duties.c: pings, barriers and waiting for room, with the evidence of each. */
#include "duties.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "support/edges.h"
#include "support/fds.h"
#include "support/memory.h"
#include "support/reminders.h"

#define JOBS_EACH 500000

_Static_assert(ACTORS <= PRODUCERS, "every actor can put jobs");

struct board *board;

static struct post *post_of(const struct actor *actor)
{
	return &board->posts[actor->number];
}

void board_open(void)
{
	journals = shared_memory(ACTORS * sizeof *journals);
	board = shared_memory(sizeof *board);
	ledger_open(JOBS_EACH);
}

void take_post(struct actor *actor, enum waiting waiting)
{
	struct post *post = post_of(actor);

	put_off_reminders(actor->me);
	actor->fd = waiting == IN_POLL || waiting == FOR_EDGE ? MUST(nudge_fd(actor->me)) : -1;
	actor->edges = waiting == FOR_EDGE ? watch_edges(actor->fd) : -1;
	if (waiting == IN_WAITSET)
		MUST(nudge_waitset_create(actor->me, &actor->waitset));
	post->refused = post->in_barrier = post->marked = false;
	post->version_seen = board->version;
	post->id = nudge_self(actor->me);
	post->pings_seen = post->pings; /* those were for its predecessor */
}

void quit_post(struct actor *actor)
{
	post_of(actor)->id = 0;
	if (actor->edges >= 0)
		OK(close(actor->edges));
	nudge_waitset_destroy(actor->waitset);
	actor_leave(actor);
}

/* == Pings == */

uint64_t before_ping(int target)
{
	return ++board->posts[target].pings;
}

void after_ping(int target, uint64_t count, int result)
{
	_Atomic uint64_t *sent = &board->posts[target].pings_sent;
	uint64_t highest = *sent;

	if (result == -ESRCH)
		return;
	MUST(result);
	while (highest < count && !atomic_compare_exchange_weak(sent, &highest, count))
		continue;
}

void ping(int target)
{
	uint64_t count = before_ping(target);
	nudge_id id = board->posts[target].id;

	if (id)
		after_ping(target, count, nudge_send(bus, id, PING));
}

/* == Barriers == */

void before_barrier(struct actor *actor)
{
	uint64_t position = bus_stats().position;

	/* The last batch may be an interrupted publisher's, and so not yet published. */
	actor->barrier_position = position ? position - 1 : 0;
	for (int number = 0; number < ACTORS; number++)
		actor->bound[number] = number == actor->number ? 0 : board->posts[number].id;
	post_of(actor)->version_seen = actor->version = ++board->version;
	post_of(actor)->in_barrier = true;
}

void after_barrier_test(struct actor *actor, int late)
{
	if (MUST(late) > 0)
		return;
	for (int number = 0; number < ACTORS; number++) {
		struct nudge_member_info info = {.size = sizeof info};

		if (actor->bound[number] && board->posts[number].version_seen < actor->version &&
		    nudge_describe(bus, actor->bound[number], &info) == 0)
			FAIL("a barrier passed before actor %d had acted on it", number);
		if (actor->bound[number])
			board->posts[number].barrier_position = actor->barrier_position;
	}
	post_of(actor)->in_barrier = false;
	board->barriers++;
}

static void test_barrier(struct actor *actor)
{
	after_barrier_test(actor, nudge_barrier_test(actor->me, actor->barrier, NULL, 0));
}

void start_barrier(struct actor *actor)
{
	before_barrier(actor);
	EXPECT(nudge_barrier_start(actor->me, RELOAD, &actor->barrier) == 0);
	board->started = actor->barrier << 32 | actor->version;
	test_barrier(actor);
}

static void acknowledge(struct actor *actor)
{
	uint64_t due = nudge_barrier_due(actor->me), started = board->started;

	if (due >= started >> 32 && post_of(actor)->version_seen < (uint32_t)started)
		FAIL("actor %d was due to acknowledge a barrier without its reason", actor->number);
	MUST(nudge_barrier_ack(actor->me, due));
}

/* == Jobs == */

void serve_jobs(struct actor *actor)
{
	MUST(nudge_job_serve(actor->me, QUEUE));
}

/* Some jobs are given back once. Whatever is left must raise NUDGE_JOB again. */
static void do_jobs(struct actor *actor, unsigned most)
{
	struct nudge_job job;

	while (most-- && MUST(nudge_job_take(actor->me, &job))) {
		ledger_note_taken(actor->me, &job);
		if (job.tag % 16 == 15)
			sched_yield(); /* the work itself, during which a kill or stop may fall */
		if (job.tag % 7 == 6 && job.attempts == 1) {
			ledger_plan_give_back(&job);
			OK(nudge_job_give_back(actor->me, &job));
		} else {
			ledger_finish(actor->me, &job);
		}
	}
}

/* == Waiting and acting == */

void note_refusal(struct actor *actor, int result)
{
	post_of(actor)->refused = result == -EAGAIN;
	if (result == -EAGAIN)
		board->refusals++;
}

static void handle(struct nudge_member *me, uint64_t reason, void *data)
{
	struct actor *actor = data;

	(void)me;
	if (reason == RELOAD)
		post_of(actor)->version_seen = board->version;
	actor->handled |= reason;
}

void use_handlers(struct actor *actor)
{
	for (uint64_t reason = PING; reason <= QUIT; reason <<= 1)
		MUST(nudge_on(actor->me, reason, handle, actor));
	actor->dispatches = true;
}

uint64_t take_reasons(struct actor *actor)
{
	uint64_t left;

	if (!actor->dispatches)
		return nudge_take(actor->me);
	actor->handled = 0;
	left = nudge_dispatch(actor->me);
	EXPECT(!(left & NUDGE_BARRIER));
	return left | actor->handled;
}

uint64_t sleep_until_woken(struct actor *actor)
{
	struct nudge_event event;
	uint64_t reasons = 0, *taken = actor->dispatches ? NULL : &reasons;

	post_of(actor)->awake = false;
	if (actor->edges >= 0)
		take_edge(actor->edges, true);
	else if (actor->fd >= 0)
		await_readable(actor->fd);
	else if (actor->waitset)
		MUST(nudge_waitset_wait(actor->waitset, NUDGE_FOREVER, taken, &event, 1));
	else
		MUST(nudge_wait(actor->me, NUDGE_FOREVER, taken));
	post_of(actor)->awake = true;
	return actor->fd >= 0 || !taken ? take_reasons(actor) : reasons;
}

static void read_messages(struct actor *actor, unsigned most)
{
	while (most-- && actor_read(actor, 1))
		if (actor->dispatches && actor->last_read < post_of(actor)->barrier_position)
			FAIL("a barrier passed before actor %d had read an earlier message",
			     actor->number);
}

void act_on(struct actor *actor, uint64_t reasons, unsigned most)
{
	struct post *post = post_of(actor);

	if (reasons & MARK)
		post->marked = true;
	if (reasons & PING)
		post->pings_seen = post->pings;
	if (reasons & RELOAD)
		post->version_seen = board->version;
	if (reasons & NUDGE_BARRIER)
		acknowledge(actor);
	if (reasons & NUDGE_ACKED && post->in_barrier)
		test_barrier(actor);
	if (reasons & NUDGE_ROOM)
		post->refused = false;
	if (reasons & NUDGE_CHANNEL)
		read_messages(actor, most);
	if (reasons & NUDGE_JOB)
		do_jobs(actor, most);
}
