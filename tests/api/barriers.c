/* barriers.c: broadcasts whose sender learns when everyone has acted. */
#include "support/api.h"

static uint64_t start_barrier(struct nudge_member *me, uint64_t reasons)
{
	uint64_t barrier;

	OK(nudge_barrier_start(me, reasons, &barrier));
	return barrier;
}

static void acknowledge(struct nudge_member *me)
{
	EXPECT(nudge_take(me) & NUDGE_BARRIER);
	OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
}

static void count_call(struct nudge_member *me, uint64_t reason, void *count)
{
	(void)me, (void)reason;
	++*(atomic_int *)count;
}

TEST(a_barrier_passes_only_when_everyone_has_acted, .on = ANY_LATCH)
{
	struct {
		atomic_int setting, applied[3];
	} *shared = shared_memory(sizeof *shared);
	struct peer workers[COUNT(shared->applied)];

	for (size_t i = 0; i < COUNT(workers); i++) {
		if (!spawn(&workers[i]))
			continue;

		struct nudge_member *me = join_latched();

		ready(me);
		for (uint64_t reasons; !((reasons = await_reasons(me)) & QUIT);) {
			if (reasons & RELOAD)
				shared->applied[i] = shared->setting;
			if (reasons & NUDGE_BARRIER)
				OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
		}
		finish();
	}

	struct nudge_member *me = join_latched();

	while (++shared->setting <= 100) {
		OK(nudge_barrier_wait(me, start_barrier(me, RELOAD), NUDGE_FOREVER, NULL, 0));
		for (size_t i = 0; i < COUNT(workers); i++)
			EXPECT_EQ(shared->applied[i], shared->setting);
	}
	OK(nudge_broadcast(bus, QUIT));
	for (size_t i = 0; i < COUNT(workers); i++)
		await_exit(&workers[i]);
}

TEST(a_barrier_goes_to_the_others_and_a_later_joiner_is_excused)
{
	struct nudge_member *me = join(), *other = join();
	uint64_t barrier = start_barrier(me, RELOAD);
	struct nudge_member *latecomer = join();
	nudge_id late[2];

	EXPECT_EQ(nudge_pending(me), 0);
	EXPECT_EQ(nudge_pending(latecomer), 0);
	EXPECT_EQ(nudge_take(other), RELOAD | NUDGE_BARRIER);
	EXPECT_EQ(nudge_barrier_test(me, barrier, late, 2), 1);
	EXPECT_EQ(late[0], nudge_self(other));
	OK(nudge_barrier_ack(other, barrier));
	OK(nudge_barrier_test(me, barrier, late, 2));
}

TEST(a_barrier_is_due_only_once_its_reasons_are_taken)
{
	struct nudge_member *me = join(), *other = join();
	uint64_t first = start_barrier(me, 0);

	EXPECT_THAT(nudge_barrier_due(other), <, first);
	EXPECT_EQ(nudge_barrier_ack(other, first), -EINVAL);
	EXPECT_EQ(nudge_take(other), NUDGE_BARRIER);

	uint64_t second = start_barrier(me, RELOAD);

	EXPECT_THAT(second, >, first);
	EXPECT_EQ(nudge_barrier_due(other), first);
	OK(nudge_barrier_ack(other, first));
	OK(nudge_barrier_test(me, first, NULL, 0));
	EXPECT_EQ(nudge_barrier_test(me, second, NULL, 0), 1);
	EXPECT_EQ(nudge_barrier_test(me, second + 1, NULL, 0), -EINVAL);
}

TEST(an_acknowledgement_covers_earlier_barriers_and_is_never_undone)
{
	struct nudge_member *me = join(), *other = join();
	uint64_t first = start_barrier(me, RELOAD), second = start_barrier(me, CANCEL);

	acknowledge(other);
	OK(nudge_barrier_test(me, first, NULL, 0));
	OK(nudge_barrier_ack(other, first));
	OK(nudge_barrier_test(me, second, NULL, 0));
}

TEST(the_starter_of_one_barrier_does_not_hold_up_an_earlier_or_later_one)
{
	struct nudge_member *one = join(), *two = join();
	uint64_t first = start_barrier(one, RELOAD), second = start_barrier(two, CANCEL);

	EXPECT_EQ(nudge_barrier_test(one, first, NULL, 0), 1);
	acknowledge(one);
	acknowledge(two);
	OK(nudge_barrier_test(one, first, NULL, 0));
	OK(nudge_barrier_test(two, second, NULL, 0));
}

TEST(a_wait_ends_at_its_deadline_and_names_who_is_late, .on = ANY_LATCH)
{
	struct peer stopped[] = {idle_peer(NULL), idle_peer(NULL)};
	struct nudge_member *me = join_latched(), *prompt = join();
	nudge_id late[3] = {0};

	stop_peer(&stopped[0]);
	stop_peer(&stopped[1]);

	uint64_t barrier = start_barrier(me, RELOAD);
	int64_t start = now();

	acknowledge(prompt);
	EXPECT_EQ(nudge_barrier_wait(me, barrier, 5 * MS, late, 1), 2);
	EXPECT_THAT(now() - start, >=, 5 * MS);
	EXPECT_EQ(late[1], 0);
	EXPECT_EQ(nudge_barrier_wait(me, barrier, 0, late, 3), 2);
	EXPECT(late[0] != late[1] && late[2] == 0);
	for (int i = 0; i < 2; i++)
		EXPECT(late[i] == stopped[0].id || late[i] == stopped[1].id);
}

TEST(a_waiter_excuses_and_reaps_a_member_that_dies, .on = ANY_LATCH)
{
	struct peer doomed = idle_peer(NULL), waiter;

	if (spawn(&waiter)) {
		struct nudge_member *me = join_latched();
		uint64_t barrier = start_barrier(me, RELOAD);

		ready(me);
		OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
		EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
		finish();
	}
	await_asleep(&waiter);
	kill_peer(&doomed);
	await_exit(&waiter);
}

TEST(an_event_loop_is_told_when_to_test_again, .on = WITH_FD)
{
	struct peer doomed = idle_peer(NULL);
	struct nudge_member *me = join_latched(), *acker = join(), *leaver = join();
	int fd = pollable_fd(me);
	uint64_t barrier = start_barrier(me, 0);

	kill_peer(&doomed);
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 2);
	if (nudge_take(me)) /* its own reaping may ask for another test */
		EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 2);
	acknowledge(acker);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), NUDGE_ACKED);
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	EXPECT(!readable(fd));
	leave(leaver);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), NUDGE_ACKED);
	OK(nudge_barrier_test(me, barrier, NULL, 0));
}

TEST(an_event_loop_may_follow_two_barriers_at_once)
{
	struct nudge_member *me = join(), *other = join();
	uint64_t first = start_barrier(me, 0);

	acknowledge(other);

	uint64_t second = start_barrier(me, 0);

	EXPECT_EQ(nudge_barrier_test(me, second, NULL, 0), 1);
	OK(nudge_barrier_test(me, first, NULL, 0));
	nudge_take(me);
	acknowledge(other);
	EXPECT_EQ(nudge_take(me), NUDGE_ACKED);
}

TEST(dispatch_acknowledges_only_if_every_reason_had_a_handler, .on = ANY_LATCH)
{
	struct nudge_member *me = join(), *other = join_latched();
	atomic_int calls = 0;

	OK(nudge_on(other, RELOAD, count_call, &calls));

	uint64_t barrier = start_barrier(me, RELOAD);

	EXPECT_EQ(nudge_dispatch(other), 0);
	OK(nudge_barrier_test(me, barrier, NULL, 0));

	barrier = start_barrier(me, RELOAD | CANCEL);
	EXPECT_EQ(nudge_dispatch(other), CANCEL | NUDGE_BARRIER);
	EXPECT_EQ(calls, 2);
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	OK(nudge_barrier_ack(other, nudge_barrier_due(other)));
	OK(nudge_barrier_test(me, barrier, NULL, 0));
}

TEST(two_waiters_serve_each_others_barriers, .on = ANY_LATCH)
{
	atomic_int *done = shared_memory(sizeof *done), calls = 0;
	struct peer waiters[2];

	for (size_t i = 0; i < COUNT(waiters); i++) {
		if (!spawn(&waiters[i]))
			continue;

		struct nudge_member *me = join_latched();

		OK(nudge_on(me, RELOAD, count_call, &calls));
		ready(me);
		await_step(1);
		for (int round = 0; round < 100; round++)
			OK(nudge_barrier_wait(me, start_barrier(me, RELOAD), NUDGE_FOREVER, NULL,
			                      0));
		++*done;
		OK(nudge_broadcast(bus, CANCEL));
		while (*done < 2) {
			OK(nudge_wait(me, NUDGE_FOREVER, NULL));
			nudge_dispatch(me);
			OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
		}
		EXPECT_THAT(calls, >=, 100);
		finish();
	}
	reach(1);
	for (size_t i = 0; i < COUNT(waiters); i++)
		await_exit(&waiters[i]);
}

TEST(a_wait_is_interrupted_by_a_barrier_that_it_cannot_serve, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched(), *other = join();
	uint64_t mine = start_barrier(me, 0), theirs = start_barrier(other, RELOAD);

	EXPECT_EQ(nudge_barrier_wait(me, mine, NUDGE_FOREVER, NULL, 0), -EINTR);
	EXPECT_EQ(nudge_barrier_test(other, theirs, NULL, 0), 1);
	EXPECT_EQ(nudge_take(me) & ~NUDGE_ACKED, RELOAD | NUDGE_BARRIER);
	OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
	OK(nudge_barrier_wait(other, theirs, NUDGE_FOREVER, NULL, 0));
	nudge_dispatch(other);
	OK(nudge_barrier_wait(me, mine, NUDGE_FOREVER, NULL, 0));
}

TEST(a_wait_leaves_other_reasons_and_messages_pending, .on = ANY_LATCH)
{
	struct nudge_member *me = listening(join_latched(), "a");

	OK(say(join(), "a", "text"));
	OK(nudge_send(bus, nudge_self(me), CANCEL));
	EXPECT_EQ(nudge_barrier_wait(me, start_barrier(me, 0), 2 * MS, NULL, 0), 1);
	EXPECT_EQ(await_reasons(me) & ~NUDGE_ACKED, CANCEL | NUDGE_CHANNEL);
}

TEST(a_member_can_stay_out_of_barriers)
{
	struct nudge_member *me = join();
	struct nudge_member *bystander = join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER));

	OK(nudge_barrier_wait(me, start_barrier(me, RELOAD), NUDGE_FOREVER, NULL, 0));
	EXPECT_EQ(nudge_barrier_test(bystander, start_barrier(bystander, 0), NULL, 0), 1);
	leave(bystander);
	join(); /* the slot's next owner has no such excuse */
	EXPECT_EQ(nudge_barrier_test(me, start_barrier(me, 0), NULL, 0), 1);
}

/* In these three the member never gets to see CANCEL, so it must stay late for that barrier. */
static void expect_still_owed(struct nudge_member *starter, uint64_t barrier,
                              const struct nudge_member *me)
{
	EXPECT_EQ(nudge_barrier_test(starter, barrier, NULL, 0), 1);
	EXPECT(nudge_pending(me) & CANCEL);
}

TEST(a_barrier_that_comes_before_the_last_is_acknowledged_stays_owed, .on = ANY_LATCH)
{
	struct nudge_member *starter = join(), *me = join_latched();
	atomic_int calls = 0;

	OK(nudge_on(me, RELOAD, count_call, &calls));
	start_barrier(starter, CANCEL);
	EXPECT_EQ(await_reasons(me), CANCEL | NUDGE_BARRIER);

	uint64_t second = start_barrier(starter, CANCEL);

	OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
	expect_still_owed(starter, second, me);
}

struct intruder {
	struct nudge_member *starter;
	uint64_t barrier;
};

static void intrude(struct nudge_member *me, uint64_t reason, void *data)
{
	struct intruder *intruder = data;

	(void)me, (void)reason;
	intruder->barrier = start_barrier(intruder->starter, CANCEL);
}

TEST(a_barrier_that_comes_during_a_dispatch_stays_owed, .on = ANY_LATCH)
{
	struct intruder intruder = {.starter = join()};
	struct nudge_member *me = listening(join_latched(), "a");
	atomic_int calls = 0;

	OK(nudge_on(me, RELOAD, count_call, &calls));
	OK(nudge_on(me, NUDGE_CHANNEL, intrude, &intruder));
	OK(say(intruder.starter, "a", "text"));
	EXPECT_EQ(nudge_dispatch(me), 0);
	expect_still_owed(intruder.starter, intruder.barrier, me);
}

TEST(a_barrier_that_interrupted_a_wait_stays_owed, .on = ANY_LATCH)
{
	struct nudge_member *starter = join(), *me = join_latched();

	start_barrier(starter, RELOAD);
	EXPECT_EQ(await_reasons(me), RELOAD | NUDGE_BARRIER);

	uint64_t mine = start_barrier(me, 0), theirs = start_barrier(starter, CANCEL);

	EXPECT_EQ(nudge_barrier_wait(me, mine, NUDGE_FOREVER, NULL, 0), -EINTR);
	OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
	expect_still_owed(starter, theirs, me);
}

TEST(a_loop_of_wait_and_dispatch_acknowledges_what_its_handlers_served, .on = ANY_LATCH)
{
	struct nudge_member *starter = join(), *me = join_latched();
	atomic_int calls = 0;

	OK(nudge_on(me, RELOAD, count_call, &calls));
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	EXPECT_EQ(nudge_dispatch(me), 0);

	uint64_t barrier = start_barrier(starter, RELOAD);

	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls, 2);
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}
