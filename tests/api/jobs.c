/* jobs.c: each job goes to one worker, in order, and to another if that one goes. */
#include "support/api.h"

#define TINY .bus.queue_jobs = 4
#define ROUND (100 * MS)

static int put(struct nudge_member *me, const char *queue, uint64_t number)
{
	return nudge_job_put(me, queue, pattern(number, number % 100), number % 100, number, 0);
}

static struct nudge_job take(struct nudge_member *me, uint64_t number, uint32_t attempts)
{
	struct nudge_job job;

	EXPECT_EQ(nudge_job_take(me, &job), 1);
	EXPECT_EQ(job.tag, number);
	EXPECT_EQ(job.attempts, attempts);
	EXPECT_EQ(job.size, number % 100);
	OK(memcmp(job.data, pattern(number, job.size), job.size));
	EXPECT(((const char *)job.data)[job.size] == '\0' && (uintptr_t)job.data % 8 == 0);
	return job;
}

static void work(struct nudge_member *me, uint64_t number, uint32_t attempts)
{
	struct nudge_job job = take(me, number, attempts);

	OK(nudge_job_done(me, &job));
}

#define EXPECT_NO_JOB(me) OK(nudge_job_take(me, &(struct nudge_job){0}))

static struct nudge_member *serving(struct nudge_member *me, const char *queue)
{
	OK(nudge_job_serve(me, queue));
	return me;
}

static struct nudge_member *idle_worker(void)
{
	struct nudge_member *me = serving(join(), "q");

	EXPECT_NO_JOB(me);
	return me;
}

static struct nudge_queue_info first_queue(void)
{
	struct nudge_queue_info queue = NUDGE_QUEUE_INFO_INIT;

	OK(nudge_queue_describe(bus, 0, &queue));
	return queue;
}

/* A worker in another process that takes @count jobs, or is idle if that is 0, and does no more. */
static struct peer stuck_worker(int count)
{
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *me = serving(join(), "q");

		for (int i = 0; i < count || !i; i++)
			EXPECT_EQ(nudge_job_take(me, &(struct nudge_job){0}), count > 0);
		ready(me);
		idle_until_killed();
	}
	return peer;
}

/* Sleep in the way under test, with no timeout, until there is a job. */
static struct nudge_job await_job(struct nudge_member *me)
{
	struct nudge_job job;
	uint64_t reasons = 0;

	while (!(reasons & NUDGE_JOB) || !MUST(nudge_job_take(me, &job)))
		OK(wait_way->wait(me, &reasons));
	return job;
}

/* == Order == */

TEST(jobs_wait_in_order_for_a_worker, .with = EVERY_BUS)
{
	struct nudge_member *me = join(), *worker = join();

	for (int number = 0; number < 1000; number++)
		OK(put(me, "q", number));
	EXPECT_EQ(first_queue().waiting, 1000);
	OK(nudge_job_serve(worker, "q"));
	EXPECT_EQ(nudge_take(worker), NUDGE_JOB);
	struct nudge_job job = take(worker, 0, 1);

	EXPECT_TEXT(job.queue, "q");
	EXPECT_EQ(job.sender, nudge_self(me));
	for (int number = 1; number < 1000; number++)
		work(worker, number, 1);
	EXPECT_NO_JOB(worker);
	EXPECT_EQ(first_queue().held, 1);
}

TEST(a_job_that_is_held_for_many_laps_holds_up_no_other, TINY)
{
	struct nudge_member *me = join(), *slow = serving(join(), "q"),
			    *quick = serving(join(), "q");

	OK(put(me, "q", 99));
	struct nudge_job held = take(slow, 99, 1);

	for (int first = 0; first < 60; first += 3) {
		for (int i = 0; i < 3; i++)
			OK(put(me, "q", first + i));
		EXPECT_EQ(put(me, "q", 0), -EAGAIN);
		for (int i = 0; i < 3; i++)
			work(quick, first + i, 1);
	}
	OK(memcmp(held.data, pattern(99, 99), 99));
	OK(put(me, "q", 1));
	OK(nudge_job_give_back(slow, &held));
	OK(put(me, "q", 2) | put(me, "q", 3));
	work(quick, 99, 2);
	for (int number = 1; number <= 3; number++)
		work(quick, number, 1);
}

TEST(a_workers_queues_have_turns)
{
	struct nudge_member *me = join(), *worker = serving(serving(join(), "a"), "b");

	OK(put(me, "a", 1) | put(me, "a", 3) | put(me, "a", 5) | put(me, "b", 2) | put(me, "b", 4));
	OK(put(me, "c", 6));
	for (int number = 1; number <= 5; number++)
		work(worker, number, 1);
	EXPECT_NO_JOB(worker);
}

/* == Waking == */

TEST(a_put_wakes_a_worker_beside_reasons_and_messages, .on = ANY_LATCH, .with = EVERY_WAY)
{
	struct nudge_member *me = join();
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *worker = listening(serving(join_waiter(), "q"), "a");

		ready(worker);
		for (uint64_t number = 1; number <= 3; number++) {
			struct nudge_job job = await_job(worker);

			EXPECT_EQ(job.tag, number);
			EXPECT_MESSAGE(worker, "a", "before");
			EXPECT_NO_MESSAGE(worker);
			OK(nudge_tell(worker, job.sender, "", 0, job.tag, 0));
			OK(nudge_job_done(worker, &job));
		}
		finish();
	}
	for (uint64_t number = 1; number <= 3; number++) {
		await_asleep(&peer);
		stop_peer(&peer);
		OK(say(me, "a", "before") | put(me, "q", number));
		resume_peer(&peer);
		EXPECT_EQ(await_message(me).tag, number);
	}
	await_exit(&peer);
}

TEST(a_put_alone_wakes_a_sleeping_worker, .on = ANY_LATCH, .with = EVERY_WAY)
{
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *worker = serving(join_waiter(), "q");

		ready(worker);
		EXPECT_EQ(await_job(worker).tag, 7);
		finish();
	}
	await_asleep(&peer);
	OK(put(join(), "q", 7));
	await_exit(&peer);
}

static void work_in_handler(struct nudge_member *me, uint64_t reason, void *calls)
{
	EXPECT_EQ(reason, NUDGE_JOB);
	work(me, ++*(int *)calls, 1);
}

TEST(a_handler_that_does_one_job_is_called_again_for_the_next)
{
	struct nudge_member *me = join(), *worker = idle_worker();
	int calls = 0;

	OK(nudge_on(worker, NUDGE_JOB, work_in_handler, &calls));
	OK(put(me, "q", 1) | put(me, "q", 2));
	OK(nudge_dispatch(worker) | nudge_dispatch(worker));
	EXPECT_EQ(calls, 2);
}

/* A producer that died between setting the bit and waking leaves just this. */
TEST(finishing_a_job_wakes_an_event_loop_though_its_reason_was_pending, .on = WITH_FD)
{
	struct nudge_member *me = join(), *worker = serving(join_latched(), "q");
	int fd = pollable_fd(worker);

	OK(put(me, "q", 1) | put(me, "q", 2));
	EXPECT_EQ(nudge_take(worker), NUDGE_JOB);
	struct nudge_job job = take(worker, 1, 1);

	raise_without_waking(worker, NUDGE_JOB);
	EXPECT(!readable(fd));
	OK(nudge_job_done(worker, &job));
	EXPECT(readable(fd));
}

TEST(many_puts_call_one_worker_and_one_lookout_and_a_taker_calls_the_next, .bus.members = 17)
{
	struct nudge_member *me = join(), *workers[16];
	int called = 0;

	for (int i = 0; i < 16; i++)
		workers[15 - i] = idle_worker();
	OK(put(me, "q", 1) | put(me, "q", 2) | put(me, "q", 3));
	for (int i = 0; i < 16; i++)
		called += nudge_pending(workers[i]) == NUDGE_JOB;
	EXPECT(called >= 2 && called <= 4); /* more than 2 only if a put came rounds late */
	EXPECT_EQ(nudge_take(workers[0]), NUDGE_JOB); /* it was the last to become idle */
	EXPECT_EQ(nudge_pending(workers[15]), 0);
	take(workers[0], 1, 1);
	EXPECT_EQ(nudge_pending(workers[15]), NUDGE_JOB);
	EXPECT_EQ(nudge_pending(workers[14]), 0);
}

TEST(a_member_that_serves_no_queue_is_never_called_in_a_workers_old_slot)
{
	struct nudge_member *me = join();
	struct peer dead = stuck_worker(0);

	EXPECT_EQ(nudge_reap(bus, kill_peer(&dead)), 1);
	struct nudge_member *heir = join();

	OK(put(me, "q", 1));
	EXPECT_EQ(nudge_take(heir), 0);
	OK(nudge_job_serve(heir, "other"));
	EXPECT_NO_JOB(heir);
	OK(put(me, "q", 2));
	EXPECT_EQ(nudge_take(heir), 0);
	EXPECT_EQ(first_queue().workers, 0);
}

/* A reaper that read the workers' bits before the slot changed hands leaves just this. */
TEST(a_call_that_reaches_a_member_that_is_no_worker_does_not_end_its_wait, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();

	raise_without_waking(me, NUDGE_JOB);
	EXPECT_EQ(nudge_pending(me), 0);
	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
	EXPECT_EQ(nudge_take(me), 0);
}

/* Time is the subject: the lookout stays for a round after the last put. */
TEST(workers_fall_silent_once_the_queue_is_empty)
{
	struct nudge_member *me = join(), *worker = idle_worker(), *lookout = idle_worker();

	EXPECT(!is_reminded_of(worker, NUDGE_JOB) && !is_reminded_of(lookout, NUDGE_JOB));
	OK(put(me, "q", 1));
	struct nudge_job job = take(worker, 1, 1);

	for (int round = 0; round < 3; round++, let_time_pass(ROUND + 10 * MS)) {
		end_reminder(lookout);
		EXPECT_NO_JOB(lookout);
		EXPECT(is_reminded_of(lookout, NUDGE_JOB));
	}
	OK(nudge_job_done(worker, &job));
	EXPECT_NO_JOB(worker);
	end_reminder(lookout);
	EXPECT_NO_JOB(lookout);
	EXPECT(!is_reminded_of(worker, NUDGE_JOB) && !is_reminded_of(lookout, NUDGE_JOB));
	OK(nudge_pending(worker) | nudge_pending(lookout));
}

/* == Workers that go == */

TEST(a_worker_that_leaves_gives_its_jobs_back_and_passes_its_call_on)
{
	struct nudge_member *me = join(), *leaver = serving(join(), "q");

	OK(put(me, "q", 1) | put(me, "q", 2));
	take(leaver, 1, 1);
	take(leaver, 2, 1);
	struct nudge_member *heir = idle_worker();

	leave(leaver);
	EXPECT_EQ(nudge_take(heir), NUDGE_JOB);
	work(heir, 1, 2);
	work(heir, 2, 2);
}

TEST(a_reaper_has_a_dead_workers_job_taken_at_once)
{
	OK(put(join(), "q", 1));
	struct peer holder = stuck_worker(1);
	struct nudge_member *heir = idle_worker();

	EXPECT_EQ(nudge_reap(bus, kill_peer(&holder)), 1);
	EXPECT_EQ(nudge_take(heir), NUDGE_JOB);
	work(heir, 1, 2);
}

TEST(the_lookout_finds_a_death_on_a_quiet_bus, .on = ANY_LATCH, .with = EVERY_WAY)
{
	OK(put(join(), "q", 1));
	struct peer holder = stuck_worker(1);
	struct nudge_member *heir = serving(join_waiter(), "q");

	remind_after(heir, 10 * MS);
	EXPECT_NO_JOB(heir);
	kill_peer(&holder);
	EXPECT_EQ(await_job(heir).attempts, 2);
}

TEST(a_call_that_a_stopped_worker_gets_does_not_strand_the_job, .with = EVERY_WAY)
{
	struct nudge_member *me = join(), *healthy = serving(join_waiter(), "q");

	remind_after(healthy, 10 * MS);
	EXPECT_NO_JOB(healthy);
	struct peer stopped = stuck_worker(0); /* the last to be idle is called first */

	stop_peer(&stopped);
	for (uint64_t number = 1; number <= 3; number++) {
		OK(put(me, "q", number));
		struct nudge_job job = await_job(healthy);

		EXPECT(job.tag == number && job.attempts == 1);
		OK(nudge_job_done(healthy, &job));
		EXPECT_NO_JOB(healthy);
	}
}

TEST(dead_idle_workers_are_passed_over)
{
	struct nudge_member *me = join(), *healthy = idle_worker();
	struct peer dead[] = {stuck_worker(0), stuck_worker(0), stuck_worker(0)};

	for (size_t i = 0; i < COUNT(dead); i++)
		kill_peer(&dead[i]);
	OK(put(me, "q", 1));
	EXPECT_EQ(nudge_take(healthy), NUDGE_JOB);
	work(healthy, 1, 1);
}

TEST(a_stopped_worker_keeps_its_job)
{
	OK(put(join(), "q", 1));
	struct peer holder = stuck_worker(1);

	stop_peer(&holder);
	OK(nudge_reap(bus, 0));
	idle_worker();
	EXPECT_EQ(first_queue().held, 1);
}

TEST(a_job_that_kills_its_workers_counts_them)
{
	OK(put(join(), "q", 1));
	for (int i = 0; i < 3; i++) {
		struct peer holder = stuck_worker(1);

		kill_peer(&holder);
	}
	work(serving(join(), "q"), 1, 4);
}

TEST(jobs_on_a_named_bus_outlive_every_process_and_its_removal_counts_them, .with = NAMED)
{
	struct nudge_member *me = join();

	OK(put(me, "q", 1) | put(me, "q", 2) | put(me, "q", 3) | put(me, "other", 4));
	struct peer holder = stuck_worker(1);

	kill_peer(&holder);
	replace_bus(NULL);
	open_bus("bus", NULL);
	me = serving(join(), "q");
	work(me, 1, 2);
	take(me, 2, 1);
	EXPECT_EQ(nudge_bus_remove("bus"), 3);
}

/* == Limits == */

TEST(a_full_queue_refuses_and_tells_of_room, .on = WITH_FD, TINY)
{
	struct nudge_member *me = join_latched(), *worker = serving(join(), "q");
	int fd = pollable_fd(me);

	for (int number = 0; number < 4; number++)
		OK(put(me, "q", number));
	EXPECT_EQ(put(me, "q", 4), -EAGAIN);
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, 2 * MS), -EAGAIN);
	OK(put(me, "other", 0));
	EXPECT(!readable(fd));
	work(worker, 0, 1);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
	OK(put(me, "q", 4));
}

TEST(a_worker_that_holds_every_cell_is_not_told_of_room_by_its_own_looks, TINY)
{
	struct nudge_member *me = serving(join(), "q");
	int told = 0;

	for (int number = 0; number < 4; number++) {
		OK(put(me, "q", number));
		take(me, number, 1);
	}
	int64_t start = now();

	for (int turn = 0; turn < 100; turn++) {
		EXPECT_EQ(put(me, "q", 4), -EAGAIN);
		EXPECT_NO_JOB(me);
		told += (nudge_take(me) & NUDGE_ROOM) != 0;
	}
	EXPECT_THAT(told, <=, 3 + (now() - start) / ROUND); /* a round may have freed a cell */
}

TEST(a_put_does_not_wait_for_workers_that_cannot_reply, SMALL_BUS, TINY)
{
	struct nudge_member *me = join(), *worker = join();

	while (put(me, "q", 1) == 0)
		continue;
	while (nudge_tell(worker, nudge_self(me), "reply", 5, 0, 0) == 0)
		continue;
	EXPECT_EQ(nudge_job_put(me, "q", "", 0, 0, NUDGE_FOREVER), -EDEADLK);
}

TEST(a_put_waits_for_room, .with = EVERY_WAY, TINY)
{
	struct nudge_member *worker = serving(join_waiter(), "q");
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *me = join();

		ready(me);
		for (uint64_t number = 0; number < 500; number++)
			OK(nudge_job_put(me, "q", NULL, 0, number, NUDGE_FOREVER));
		finish();
	}
	for (uint64_t number = 0; number < 500; number++) {
		struct nudge_job job = await_job(worker);

		EXPECT_EQ(job.tag, number);
		OK(nudge_job_done(worker, &job));
	}
	await_exit(&peer);
}

TEST(the_limits_are_as_asked_and_are_kept, .with = EVERY_BUS, .bus.queues = 2, .bus.queue_jobs = 3,
     .bus.max_job = 5000)
{
	struct nudge_bus_options limits = NUDGE_BUS_OPTIONS_INIT;
	struct nudge_queue_info queue = NUDGE_QUEUE_INFO_INIT;
	struct nudge_member *me = join();
	char name[NUDGE_MAX_NAME + 2] = "";
	struct nudge_job job;

	OK(nudge_bus_limits(bus, &limits));
	EXPECT(limits.queues == 2 && limits.queue_jobs == 4 && limits.max_job == 5000);
	EXPECT_EQ(nudge_job_put(me, "a", pattern(1, 5001), 5001, 0, 0), -EMSGSIZE);
	memset(name, 'n', NUDGE_MAX_NAME + 1);
	EXPECT_EQ(put(me, name, 1), -ENAMETOOLONG);
	EXPECT_EQ(nudge_queue_describe(bus, 0, &queue), -ENOENT);
	OK(put(me, "a", 1));
	for (int i = 0; i < 4; i++)
		OK(nudge_job_put(me, name + 1, pattern(i, 5000), 5000, 0, 0));
	EXPECT_EQ(put(me, "third", 1), -EDQUOT);
	EXPECT_EQ(nudge_job_serve(me, "third"), -EDQUOT);
	OK(nudge_queue_describe(bus, 1, &queue));
	EXPECT_TEXT(queue.name, name + 1);
	OK(nudge_job_serve(me, name + 1));
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(nudge_job_take(me, &job), 1);
		OK(memcmp(job.data, pattern(i, 5000), 5000));
	}
	size_t size;

	EXPECT_EQ(nudge_bus_size(BUS_OPTIONS(.queues = 257), &size), -EINVAL);
	EXPECT_EQ(nudge_bus_size(BUS_OPTIONS(.queue_jobs = MIB + 1), &size), -EINVAL);
	EXPECT_EQ(nudge_bus_size(BUS_OPTIONS(.max_job = MIB + 1), &size), -EINVAL);
	EXPECT_EQ(nudge_bus_size(BUS_OPTIONS(.reserved = 1), &size), -EINVAL);
}

TEST(bad_arguments_are_refused, TINY)
{
	struct nudge_member *me = join(), *other = join();
	struct nudge_queue_info queue = NUDGE_QUEUE_INFO_INIT;
	struct nudge_job job = {0};

	EXPECT_EQ(put(NULL, "q", 1), -EINVAL);
	EXPECT_EQ(put(me, NULL, 1), -EINVAL);
	EXPECT_EQ(put(me, "", 1), -EINVAL);
	EXPECT_EQ(nudge_job_put(me, "q", NULL, 1, 0, 0), -EINVAL);
	EXPECT_EQ(nudge_job_serve(me, NULL), -EINVAL);
	EXPECT_EQ(nudge_job_take(me, NULL), -EINVAL);
	EXPECT_EQ(nudge_job_take(me, &job), -ENOENT);
	EXPECT_EQ(nudge_job_done(me, NULL), -EINVAL);
	EXPECT_EQ(nudge_job_done(other, &job), -ENOENT);
	EXPECT_EQ(nudge_queue_describe(bus, 8, &queue), -EINVAL);
	EXPECT_EQ(nudge_queue_describe(bus, 0, NULL), -EINVAL);
	EXPECT_EQ(nudge_job_serve(serving(me, "q"), "q"), -EEXIST);

	OK(put(me, "q", 1));
	job = take(me, 1, 1);
	EXPECT_EQ(nudge_job_done(other, &job), -ENOENT);
	EXPECT_EQ(nudge_job_done(me, &(struct nudge_job){.cell = UINT32_MAX}), -ENOENT);
	OK(nudge_job_done(me, &job));
	for (int number = 2; number <= 5; number++) { /* the last has the same cell */
		OK(put(me, "q", number));
		take(me, number, 1);
	}
	EXPECT_EQ(nudge_job_done(me, &job), -ENOENT);
	EXPECT_EQ(nudge_job_give_back(me, &job), -ENOENT);
}

TEST(a_child_that_frees_its_parents_worker_leaves_the_jobs_held)
{
	struct nudge_member *me = serving(join(), "q");
	struct peer child;

	OK(put(me, "q", 1));
	struct nudge_job job = take(me, 1, 1);

	if (spawn(&child)) {
		EXPECT_EQ(nudge_job_done(me, &job), -ECHILD);
		nudge_leave(me);
		finish();
	}
	await_exit(&child);
	OK(nudge_job_done(me, &job));
}
