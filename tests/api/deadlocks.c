/* deadlocks.c: members that wait for each other in a cycle do not wait for ever. */
#include "support/api.h"

/* Time is the subject here: the library calls it a deadlock once a cycle has lasted 500 ms. */
#define PAST_THE_DEADLOCK_CHECK (700 * MS)

static int room_for_one(struct nudge_member *me, const char *channel)
{
	return publish_number(me, channel, 0, NUDGE_FOREVER);
}

static int room_for_a_gap(struct nudge_member *me, const char *channel)
{
	return nudge_publish_gap(me, channel, 0, NUDGE_FOREVER);
}

static int room_to_prepare(struct nudge_member *me, const char *channel)
{
	struct nudge_batch *batch = new_batch(0);

	OK(add_text(batch, channel, "text"));
	return nudge_prepare(me, batch, NUDGE_FOREVER);
}

static const struct {
	const char *name;
	int (*wait)(struct nudge_member *me, const char *channel);
	bool barrier_first;
} room_waits[] = {
	{"publish", room_for_one, true},
	{"publish, before the barrier", room_for_one, false},
	{"gap", room_for_a_gap, true},
	{"prepare", room_to_prepare, false},
};

TEST(a_publisher_that_a_barrier_waits_for_does_not_wait_for_its_starter, EACH(room_waits),
     SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct peer publisher;
	uint64_t barrier;

	if (spawn(&publisher)) {
		struct nudge_member *other = join();

		publish_until_refused(other, "a");
		ready(other);
		await_step(room_waits[row].barrier_first);
		EXPECT_EQ(room_waits[row].wait(other, "a"), -EDEADLK);
		EXPECT_EQ(nudge_held_by(other), nudge_self(me));
		EXPECT(nudge_take(other) & NUDGE_BARRIER);
		OK(nudge_barrier_ack(other, nudge_barrier_due(other)));
		OK(room_waits[row].wait(other, "a"));
		finish();
	}
	await_asleep(&publisher);
	OK(nudge_barrier_start(me, 0, &barrier));
	reach(1);
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	discard_messages(me);
	await_exit(&publisher);
}

static const struct {
	const char *name;
	unsigned members;
} rings[] = {{"two", 2}, {"five", 5}};

/* Each waits for room that the next holds. Whoever returns leaves, which frees the one before. */
TEST(a_ring_of_publishers_that_hold_each_others_room_is_broken, EACH(rings), SMALL_BUS)
{
	static const char *const channels[] = {"a", "b", "c", "d", "e"};
	atomic_int *refused = shared_memory(sizeof *refused);
	struct nudge_member *filler = join();
	unsigned count = rings[row].members;
	struct peer peers[COUNT(channels)];

	for (unsigned i = 0; i < count; i++) {
		if (!spawn(&peers[i]))
			continue;

		struct nudge_member *me = listening(join(), channels[i]);

		ready(me);
		await_step(1);

		int result = room_for_one(me, channels[(i + 1) % count]);

		EXPECT(result == 0 || result == -EDEADLK);
		*refused += result == -EDEADLK;
		leave(me);
		finish();
	}
	for (unsigned i = 0; i < count; i++)
		publish_until_refused(filler, channels[i]);
	reach(1);
	for (unsigned i = 0; i < count; i++)
		await_exit(&peers[i]);
	EXPECT_THAT(*refused, >=, 1);
}

/* The first waits for room that the second holds, and that one for the starter of a barrier. */
TEST(a_cycle_through_two_publishers_and_a_barrier_is_broken, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct peer first, second;
	uint64_t barrier;

	if (spawn(&second)) {
		struct nudge_member *other =
			listening(join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER)), "b");

		publish_until_refused(other, "a");
		ready(other);
		OK(room_for_one(other, "a"));
		finish();
	}
	if (spawn(&first)) {
		struct nudge_member *other = join();

		publish_until_refused(other, "b");
		ready(other);
		EXPECT_EQ(room_for_one(other, "b"), -EDEADLK);
		leave(other);
		finish();
	}
	OK(nudge_barrier_start(me, 0, &barrier));
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	await_exit(&first);
	discard_messages(me);
	await_exit(&second);
}

/* The publisher waits for the starter, which waits for this process only: a chain with an end. */
TEST(a_long_chain_of_waits_is_not_taken_for_a_cycle, SMALL_BUS)
{
	struct nudge_member *slow = join();
	struct peer starter, publisher;

	if (spawn(&starter)) {
		struct nudge_member *me = listening(join(), "a");
		uint64_t barrier;

		OK(nudge_barrier_start(me, 0, &barrier));
		ready(me);
		OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
		finish();
	}
	if (spawn(&publisher)) {
		struct nudge_member *me = join();

		publish_until_refused(me, "a");
		ready(me);
		OK(room_for_one(me, "a"));
		finish();
	}
	await_asleep(&starter);
	await_asleep(&publisher);
	let_time_pass(PAST_THE_DEADLOCK_CHECK);
	nudge_dispatch(slow);
	await_exit(&starter);
	await_exit(&publisher);
}

#define TINY_QUEUES .bus.queue_jobs = 4

static void fill_queue(struct nudge_member *me, const char *queue)
{
	while (nudge_job_put(me, queue, "", 0, 0, 0) == 0)
		continue;
}

static int room_for_a_job(struct nudge_member *me, const char *queue)
{
	return nudge_job_put(me, queue, "", 0, 0, NUDGE_FOREVER);
}

static void do_every_job(struct nudge_member *me)
{
	for (struct nudge_job job; nudge_job_take(me, &job) > 0;)
		OK(nudge_job_done(me, &job));
}

/* A worker of "q" that waits for everybody to acknowledge, and only then works. */
static struct peer worker_at_a_barrier(void)
{
	struct peer worker;
	uint64_t barrier;

	if (!spawn(&worker))
		return worker;

	struct nudge_member *me = join();

	OK(nudge_job_serve(me, "q"));
	OK(nudge_barrier_start(me, 0, &barrier));
	ready(me);
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	do_every_job(me);
	finish();
}

/* One that does nothing until it is killed, and that no barrier waits for. */
static struct peer busy_worker(void)
{
	struct peer worker;

	if (spawn(&worker)) {
		struct nudge_member *me = join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER));

		OK(nudge_job_serve(me, "q"));
		ready(me);
		await_step(1);
		finish();
	}
	return worker;
}

TEST(a_producer_that_a_barrier_waits_for_does_not_wait_for_its_starter, TINY_QUEUES)
{
	struct nudge_member *me = join();
	struct peer worker = worker_at_a_barrier();

	fill_queue(me, "q");
	EXPECT_EQ(room_for_a_job(me, "q"), -EDEADLK);
	OK(nudge_dispatch(me));
	OK(room_for_a_job(me, "q"));
	await_exit(&worker);
}

TEST(a_put_is_in_no_cycle_while_a_living_worker_is_not_waiting, TINY_QUEUES)
{
	struct nudge_member *me = join();
	struct peer waiting = worker_at_a_barrier(), busy = busy_worker();

	fill_queue(me, "q");
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
	kill_peer(&busy);
	EXPECT_EQ(room_for_a_job(me, "q"), -EDEADLK);
	kill_peer(&waiting);
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
}

static const struct {
	const char *name;
	unsigned workers, queues;
} crews[] = {{"alone", 1, 1}, {"three on one queue", 3, 1}, {"a ring of queues", 3, 3}};

/* Each serves a queue and puts on the next. Whoever returns works, which frees the one before. */
TEST(workers_that_all_wait_to_put_do_not_wait_for_ever, EACH(crews), TINY_QUEUES, .bus.queues = 3)
{
	static const char *const queues[] = {"a", "b", "c"};
	atomic_int *refused = shared_memory(sizeof *refused);
	unsigned count = crews[row].queues;
	struct peer peers[COUNT(queues)];

	for (unsigned i = 0; i < crews[row].workers; i++) {
		if (!spawn(&peers[i]))
			continue;

		struct nudge_member *me = join();

		OK(nudge_job_serve(me, queues[i % count]));
		fill_queue(me, queues[(i + 1) % count]);
		ready(me);
		await_step(1);

		int result = room_for_a_job(me, queues[(i + 1) % count]);

		EXPECT(result == 0 || result == -EDEADLK);
		*refused += result == -EDEADLK;
		do_every_job(me);
		finish();
	}
	reach(1);
	for (unsigned i = 0; i < crews[row].workers; i++)
		await_exit(&peers[i]);
	EXPECT_THAT(*refused, >=, 1);
}

TEST(an_idle_worker_is_no_help_to_one_that_holds_every_cell, TINY_QUEUES)
{
	struct nudge_member *me = join(), *idle = join();
	struct nudge_job job;

	OK(nudge_job_serve(me, "q") | nudge_job_serve(idle, "q"));
	fill_queue(me, "q");
	while (nudge_job_take(me, &job) > 0)
		continue;
	OK(nudge_job_take(idle, &job));
	EXPECT_EQ(room_for_a_job(me, "q"), -EDEADLK);
}

/* The lower slot's worker waits for us, but the other only for a slow queue of its own. */
TEST(a_put_is_in_no_cycle_while_a_blocked_worker_waits_for_somebody_else, TINY_QUEUES)
{
	struct nudge_member *me = join();
	struct peer waiting = worker_at_a_barrier(), delayed;

	if (spawn(&delayed)) {
		struct nudge_member *other = join();

		OK(nudge_job_serve(other, "q"));
		fill_queue(other, "slow");
		ready(other);
		room_for_a_job(other, "slow");
		FAIL("the slow queue has no worker, and so no room");
	}
	await_asleep(&delayed);
	fill_queue(me, "q");
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
	stop_peer(&delayed);
	leave(join()); /* posts NUDGE_ROOM, which it cannot answer */
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
	kill_peer(&delayed);
	kill_peer(&waiting);
}

/* We wait for the relay, and that for either worker of "q": only the first waits for us. */
TEST(a_put_is_in_no_cycle_while_a_later_queue_has_a_worker_that_is_not_waiting, TINY_QUEUES)
{
	struct nudge_member *me = join();
	struct peer waiting = worker_at_a_barrier(), busy = busy_worker(), relay;

	await_asleep(&waiting);
	if (spawn(&relay)) {
		struct nudge_member *other = join();

		OK(nudge_job_serve(other, "first"));
		fill_queue(other, "q");
		ready(other);
		room_for_a_job(other, "q");
		FAIL("the put has given way, or has found room");
	}
	fill_queue(me, "first");
	EXPECT_EQ(nudge_job_put(me, "first", "", 0, 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
	kill_peer(&relay);
	kill_peer(&busy);
	kill_peer(&waiting);
}

/* The producers hold every large block, and wait for a worker that is waiting for our ack. */
TEST(a_publish_gives_way_to_a_put_that_has_a_batch_prepared, TINY_QUEUES, .bus.members = 32,
     .bus.max_batch = 64 * KIB)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *large = new_batch(0);
	struct peer worker = worker_at_a_barrier(), producers[16];
	size_t count = 0;

	OK(nudge_batch_add(large, "a", pattern(0, 60 * KIB), 60 * KIB, 0));
	fill_queue(me, "q");
	for (; nudge_prepare(me, large, 0) == 0; count++) {
		nudge_abort(me);
		EXPECT(count < COUNT(producers));
		if (!spawn(&producers[count]))
			continue;

		struct nudge_member *other =
			join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER));

		OK(nudge_prepare(other, large, 0));
		ready(other);
		room_for_a_job(other, "q");
		FAIL("the put has given way, or has found room");
	}
	EXPECT_EQ(nudge_publish_batch(me, large, NUDGE_FOREVER), -EDEADLK);
	while (count--)
		kill_peer(&producers[count]);
	kill_peer(&worker);
}

/* The producer is stopped in its wait, so that the worker has all the time to give way first. */
TEST(a_reply_does_not_give_way_to_a_put, SMALL_BUS, TINY_QUEUES)
{
	struct peer producer, worker;

	if (spawn(&producer)) {
		struct nudge_member *me = join();

		fill_queue(me, "q");
		ready(me);
		await_step(1);
		reach(2);
		EXPECT_EQ(room_for_a_job(me, "q"), -EDEADLK);
		discard_messages(me);
		await_step(3);
		finish();
	}
	if (spawn(&worker)) {
		struct nudge_member *me = join();

		OK(nudge_job_serve(me, "q"));
		while (nudge_tell(me, producer.id, "reply", 5, 0, 0) == 0)
			continue;
		ready(me);
		OK(nudge_tell(me, producer.id, "reply", 5, 0, NUDGE_FOREVER));
		finish();
	}
	await_asleep(&worker);
	reach(1);
	await_step(2);
	await_asleep(&producer);
	stop_peer(&producer);
	let_time_pass(PAST_THE_DEADLOCK_CHECK);
	resume_peer(&producer);
	await_exit(&worker);
	reach(3);
	await_exit(&producer);
}

TEST(a_wait_that_has_ended_is_no_part_of_a_cycle, SMALL_BUS)
{
	struct nudge_member *first = listening(join(), "a"), *second = listening(join(), "b");
	uint64_t barrier;

	publish_until_refused(first, "b");
	publish_until_refused(second, "a");
	EXPECT_EQ(publish_number(first, "b", 0, MS), -EAGAIN);
	OK(nudge_barrier_start(first, 0, &barrier));
	EXPECT_EQ(nudge_barrier_wait(first, barrier, MS, NULL, 0), 1);
	EXPECT_EQ(publish_number(second, "a", 0, PAST_THE_DEADLOCK_CHECK), -EAGAIN);
}
