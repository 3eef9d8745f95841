/*
 * loops.c: every event loop calls a host while it has work, and leaves it alone when it
 * has none.
 */
#include "support/api/loops.h"
#include "support/api.h"

#include <limits.h>
#include <setjmp.h>

/* == Hosts == */

static const struct host {
	bool dispatches;
	int most; /* messages that it reads in a turn */
} hosts[] = {{false, INT_MAX}, {false, 3}, {false, 1}, {true, INT_MAX}, {true, 3}};

static const struct host *host;
static uint64_t next_number;

static void read_some(struct nudge_member *me, uint64_t reason, void *data)
{
	struct nudge_message message;

	(void)reason, (void)data;
	for (int count = 0; count < host->most && nudge_receive(me, &message) > 0; count++)
		EXPECT(is_number(&message, next_number++));
}

/* What `host` does when its loop calls it. Returns the reasons that it is given. */
static uint64_t serve(struct nudge_member *me)
{
	uint64_t reasons = host->dispatches ? nudge_dispatch(me) : nudge_take(me);

	if (!host->dispatches)
		read_some(me, NUDGE_CHANNEL, NULL);
	return reasons;
}

static struct nudge_member *join_loop(void)
{
	struct nudge_member *me = listening(join_latched(), "a");

	OK(nudge_on(me, NUDGE_CHANNEL, read_some, NULL));
	loop_watch(pollable_fd(me));
	return me;
}

/* io_uring reports a wake-up even if it has been drained since, so one call may be needless. */
static void expect_loop_to_go_quiet(struct nudge_member *me)
{
	if (loop_calls())
		EXPECT_EQ(nudge_take(me), 0);
	EXPECT(!loop_calls());
}

/* == While there is work == */

TEST(a_host_is_called_until_it_has_read_everything, .on = WITH_FD, EACH(loops))
{
	struct nudge_member *me = join_loop(), *publisher = join();

	for (host = hosts; host < hosts + COUNT(hosts); host++) {
		uint64_t end = next_number + 20;

		for (uint64_t number = next_number; number < end; number++)
			OK(publish_number(publisher, "a", number, 0));
		while (nudge_pending(me)) {
			EXPECT(loop_calls());
			serve(me);
		}
		EXPECT_EQ(next_number, end);
		expect_loop_to_go_quiet(me);
	}
}

TEST(a_host_that_leaves_its_work_is_called_again_whichever_call_it_made, .on = WITH_FD, EACH(loops))
{
	struct nudge_member *me = listening(join_latched(), "a");
	struct nudge_waitset *set = new_waitset(me);
	struct nudge_event event;
	uint64_t reasons;

	loop_watch(pollable_fd(me));
	OK(say(join(), "a", "text"));
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_dispatch(me), NUDGE_CHANNEL);
	EXPECT(loop_calls());
	EXPECT_EQ(await_reasons(me), NUDGE_CHANNEL);
	EXPECT(loop_calls());
	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	EXPECT(loop_calls());
	OK(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1));
	EXPECT(loop_calls());
	OK(nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &event, 1));
	EXPECT(loop_calls());
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(discard_messages(me), 1);
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), RELOAD);
	expect_loop_to_go_quiet(me);
}

TEST(a_reason_that_comes_while_the_host_reads_calls_it_again, .on = WITH_FD, EACH(loops))
{
	struct nudge_member *me = join_loop();

	for (int round = 0; round < 3; round++) {
		OK(say(me, "a", "text"));
		EXPECT(loop_calls());
		EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		EXPECT_EQ(discard_messages(me), 1);
		EXPECT(loop_calls());
		EXPECT_EQ(nudge_take(me), RELOAD);
		expect_loop_to_go_quiet(me);
	}
}

TEST(a_host_keeps_up_with_a_busy_publisher_and_its_barriers, .on = WITH_FD, EACH(loops), SMALL_BUS)
{
	enum {
		MESSAGES = 1500
	};
	struct peer reader;
	uint64_t barrier;

	if (spawn(&reader)) {
		struct nudge_member *me = join_loop();

		ready(me);
		for (uint64_t reasons = 0; !(reasons & QUIT) || next_number < MESSAGES;) {
			host = &hosts[next_number * COUNT(hosts) / (MESSAGES + 1)];
			await_loop();

			uint64_t taken = serve(me);

			if (taken & NUDGE_BARRIER)
				OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
			reasons |= taken;
		}
		finish();
	}

	struct nudge_member *me = join();

	for (int number = 0; number < MESSAGES; number++) {
		OK(publish_number(me, "a", number, NUDGE_FOREVER));
		if (number % 100 == 0) {
			OK(nudge_barrier_start(me, RELOAD, &barrier));
			OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
		}
	}
	OK(nudge_send(bus, reader.id, QUIT));
	await_exit(&reader);
}

/* == After a jump == */

static jmp_buf recovery;

static void jump_out(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	longjmp(recovery, 1);
}

/* The wait drains the fd, and with it the kick that the dispatch had made. */
static void wait_and_jump_out(struct nudge_member *me, uint64_t reason, void *data)
{
	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
	jump_out(me, reason, data);
}

static void dispatch_and_jump(struct nudge_member *me)
{
	EXPECT(loop_calls());
	if (setjmp(recovery))
		return;
	nudge_dispatch(me);
	FAIL("the handler did not run");
}

TEST(a_host_is_called_for_what_a_jump_has_left, .on = WITH_FD, EACH(loops))
{
	struct nudge_member *me = join_loop();

	OK(nudge_on(me, RELOAD, jump_out, NULL) | nudge_on(me, CANCEL, wait_and_jump_out, NULL));
	for (int round = 0; round < 2; round++) {
		OK(nudge_send(bus, nudge_self(me), (round ? CANCEL : RELOAD) | QUIT));
		dispatch_and_jump(me);
		EXPECT(loop_calls());
		EXPECT_EQ(nudge_take(me), QUIT);
	}
	OK(say(me, "a", "text") | nudge_send(bus, nudge_self(me), RELOAD));
	dispatch_and_jump(me);
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT_EQ(discard_messages(me), 1);

	/* A jump that leaves nothing must still leave the member armed. */
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	dispatch_and_jump(me);
	OK(nudge_send(bus, nudge_self(me), QUIT));
	EXPECT(loop_calls());
	EXPECT_EQ(nudge_take(me), QUIT);
	expect_loop_to_go_quiet(me);
}

/* == After a death == */

static void await_in_loop(struct nudge_member *me, uint64_t reason)
{
	do
		await_loop();
	while (!(nudge_take(me) & reason));
}

TEST(a_host_is_called_when_the_member_in_its_way_has_died, .on = WITH_FD, EACH(loops), SMALL_BUS)
{
	struct peer stalled = idle_peer("b");
	struct nudge_member *me = join_loop();
	uint64_t barrier;

	remind_after(me, MS);
	publish_until_refused(me, "b");
	OK(nudge_barrier_start(me, 0, &barrier));
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	kill_peer(&stalled);
	await_in_loop(me, NUDGE_ROOM);
	OK(say(me, "b", "accepted"));

	stalled = idle_peer(NULL);
	nudge_take(me);
	OK(nudge_barrier_start(me, 0, &barrier));
	EXPECT_EQ(nudge_barrier_test(me, barrier, NULL, 0), 1);
	kill_peer(&stalled);
	await_in_loop(me, NUDGE_ACKED);
	OK(nudge_barrier_test(me, barrier, NULL, 0));
	expect_loop_to_go_quiet(me);
}
