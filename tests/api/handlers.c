/* handlers.c: the table of handlers, and dispatch. */
#include "support/api.h"

struct calls {
	atomic_int count;
	_Atomic uint64_t reasons[64];
	struct nudge_member *_Atomic member;
};

static void record(struct nudge_member *me, uint64_t reason, void *data)
{
	struct calls *calls = data;

	calls->member = me;
	calls->reasons[calls->count % COUNT(calls->reasons)] = reason;
	calls->count++;
}

TEST(dispatch_runs_each_handler_once_lowest_bit_first, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	struct calls calls = {0};

	for (int bit = 55; bit >= 0; bit--)
		OK(nudge_on(me, NUDGE_REASON(bit), record, &calls));
	OK(nudge_send(bus, nudge_self(me), NUDGE_APP_REASONS));
	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls.count, 56);
	EXPECT(calls.member == me);
	for (int bit = 0; bit < 56; bit++)
		EXPECT_EQ(calls.reasons[bit], NUDGE_REASON(bit));
}

TEST(dispatch_returns_the_reasons_that_have_no_handler, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	struct calls calls = {0};

	OK(nudge_on(me, CANCEL, record, &calls));
	OK(nudge_send(bus, nudge_self(me), RELOAD | CANCEL | QUIT));
	EXPECT_EQ(nudge_dispatch(me), RELOAD | QUIT);
	EXPECT_EQ(calls.count, 1);
	EXPECT_EQ(nudge_pending(me), 0);
}

TEST(a_reason_has_at_most_one_handler)
{
	struct nudge_member *me = join();
	struct calls first = {0}, second = {0};

	EXPECT_EQ(nudge_off(me, RELOAD), -ENOENT);
	OK(nudge_on(me, RELOAD, record, &first));
	EXPECT_EQ(nudge_on(me, RELOAD, record, &second), -EEXIST);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(nudge_dispatch(me), 0);

	OK(nudge_off(me, RELOAD));
	EXPECT_EQ(nudge_off(me, RELOAD), -ENOENT);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(nudge_dispatch(me), RELOAD);
	EXPECT(first.count == 1 && second.count == 0);
}

TEST(a_handler_is_for_exactly_one_of_the_documented_reasons)
{
	static const uint64_t refused[] = {0, RELOAD | CANCEL, NUDGE_BARRIER, NUDGE_REASON(56)};
	struct nudge_member *me = join();

	for (size_t i = 0; i < COUNT(refused); i++)
		EXPECT_EQ(nudge_on(me, refused[i], record, NULL), -EINVAL);
	EXPECT_EQ(nudge_on(me, RELOAD, NULL, NULL), -EINVAL);
	EXPECT_EQ(nudge_off(me, RELOAD | CANCEL), -EINVAL);
}

TEST(the_librarys_own_reasons_have_handlers_too, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "mine"), *other = listening(join(), "a");
	uint64_t barrier, accepted = publish_until_refused(me, "a");
	struct calls calls = {0};

	OK(nudge_on(me, NUDGE_CHANNEL, record, &calls));
	OK(nudge_on(me, NUDGE_ACKED, record, &calls));
	OK(nudge_on(me, NUDGE_ROOM, record, &calls));
	expect_numbers(other, 0, accepted);
	EXPECT_NO_MESSAGE(other);
	OK(nudge_barrier_start(me, 0, &barrier));
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	EXPECT_EQ(nudge_dispatch(other), 0);
	OK(say(other, "mine", "text"));

	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls.count, 3);
	EXPECT_EQ(calls.reasons[0], NUDGE_ROOM);
	EXPECT_EQ(calls.reasons[1], NUDGE_ACKED);
	EXPECT_EQ(calls.reasons[2], NUDGE_CHANNEL);
}

static void remove_both(struct nudge_member *me, uint64_t reason, void *data)
{
	record(me, reason, data);
	OK(nudge_off(me, RELOAD));
	OK(nudge_off(me, CANCEL));
	OK(nudge_on(me, CANCEL, record, data));
	OK(nudge_off(me, CANCEL));
	OK(nudge_on(me, QUIT, record, data));
}

TEST(a_handler_may_change_the_table_for_the_next_dispatch)
{
	struct nudge_member *me = join();
	struct calls calls = {0};

	OK(nudge_on(me, RELOAD, remove_both, &calls));
	OK(nudge_on(me, CANCEL, record, &calls));
	OK(nudge_send(bus, nudge_self(me), RELOAD | CANCEL));
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls.count, 2);
	OK(nudge_send(bus, nudge_self(me), RELOAD | CANCEL | QUIT));
	EXPECT_EQ(nudge_dispatch(me), RELOAD | CANCEL);
	EXPECT_EQ(calls.count, 3);
	OK(nudge_on(me, CANCEL, record, &calls));
}

static void send_again(struct nudge_member *me, uint64_t reason, void *data)
{
	record(me, reason, data);
	OK(nudge_send(bus, nudge_self(me), reason));
}

TEST(a_reason_sent_by_its_own_handler_waits_for_the_next_dispatch)
{
	struct nudge_member *me = join();
	struct calls calls = {0};

	OK(nudge_on(me, RELOAD, send_again, &calls));
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls.count, 1);
	EXPECT_EQ(nudge_pending(me), RELOAD);
}

static atomic_bool running;

static void dawdle(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	running = true;
	reach(1);
	await_step(2);
	await_threads_asleep(getpid()); /* a nudge_off() that does not wait returns before this */
	running = false;
}

static void *remove_while_running(void *me)
{
	await_step(1);
	reach(2);
	OK(nudge_off(me, RELOAD));
	EXPECT(!running);
	return NULL;
}

TEST(removal_from_another_thread_waits_for_the_handler_to_finish)
{
	struct nudge_member *me = join();
	pthread_t remover;

	OK(nudge_on(me, RELOAD, dawdle, NULL));
	remover = start_thread_with(remove_while_running, me);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(nudge_dispatch(me), 0);
	result_of(remover);
}

static void *dispatch_once(void *me)
{
	nudge_dispatch(me);
	return NULL;
}

TEST(a_child_can_remove_handlers_though_a_thread_was_dispatching_at_the_fork)
{
	struct nudge_member *me = join();
	pthread_t dispatcher;
	struct peer child;

	OK(nudge_on(me, RELOAD, dawdle, NULL));
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	dispatcher = start_thread_with(dispatch_once, me);
	await_step(1);
	if (spawn(&child)) {
		me = join();
		OK(nudge_on(me, RELOAD, dawdle, NULL));
		OK(nudge_off(me, RELOAD));
		finish();
	}
	await_exit(&child);
	reach(2);
	result_of(dispatcher);
}

static void record_and_step(struct nudge_member *me, uint64_t reason, void *data)
{
	record(me, reason, data);
	reach_next_step();
}

TEST(the_signal_latch_runs_handlers_in_the_midst_of_other_work)
{
	struct calls *calls = shared_memory(sizeof *calls);
	struct peer busy;

	if (spawn(&busy)) {
		struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));

		OK(nudge_on(me, CANCEL, record_and_step, calls));
		ready(me);
		idle_until_killed();
	}
	for (int round = 1; round <= 50; round++) {
		/* A reason that has no handler, and so stays pending, must not mute the others. */
		OK(nudge_send(bus, busy.id, RELOAD));
		OK(nudge_send(bus, busy.id, CANCEL));
		await_step(round);
	}
	EXPECT_EQ(calls->count, 50);
	kill_peer(&busy);
}

TEST(the_signal_latch_runs_a_first_handler_though_it_was_signalled_without_one)
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	struct calls calls = {0};

	OK(say(listening(me, "a"), "a", "text"));
	OK(nudge_on(me, RELOAD, record, &calls));
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(calls.count, 1);
}

TEST(the_signal_latch_keeps_the_channel_handler_out_of_the_signal_handler)
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	struct calls calls = {0};

	OK(nudge_on(me, NUDGE_CHANNEL, record, &calls));
	OK(say(listening(me, "a"), "a", "text"));
	OK(raise(SIGURG));
	EXPECT_EQ(calls.count, 0);
	EXPECT_EQ(nudge_dispatch(me), 0);
	EXPECT_EQ(calls.count, 1);
}

TEST(the_signal_latch_interrupts_a_blocking_call)
{
	struct peer reader;

	if (spawn(&reader)) {
		struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
		int ends[2];
		char byte;

		OK(pipe(ends));
		ready(me);
		EXPECT(read(ends[0], &byte, 1) == -1 && errno == EINTR);
		EXPECT_EQ(nudge_take(me), CANCEL);
		finish();
	}
	await_asleep(&reader);
	OK(nudge_send(bus, reader.id, CANCEL));
	await_exit(&reader);
}
