/* fairness.c: messages starve neither reasons nor barriers. */
#include "support/api.h"

#include <sys/time.h>

#define BACKLOG 100
#define FAR_TOO_MANY 20000

/* == A publisher that is always ahead == */

static struct nudge_member *flooder;
static uint64_t published, received;

static void publish_more(unsigned count)
{
	while (count--)
		OK(publish_number(flooder, "a", published++, 0));
}

static struct nudge_member *flooded(struct nudge_member *me)
{
	flooder = join();
	listening(me, "a");
	publish_more(BACKLOG);
	return me;
}

/* Each message that is read is replaced, so the queue is never empty. */
static bool receive_one(struct nudge_member *me)
{
	struct nudge_message message;
	int result = nudge_receive(me, &message);

	if (result == 0)
		return false;
	EXPECT_EQ(result, 1);
	EXPECT(is_number(&message, received++));
	if (received == FAR_TOO_MANY)
		FAIL("the loop is starved: it has read %d messages", FAR_TOO_MANY);
	publish_more(1);
	return true;
}

static void receive_some(struct nudge_member *me, unsigned count)
{
	while (count--)
		EXPECT(receive_one(me));
}

static void receive_until_none(struct nudge_member *me)
{
	while (receive_one(me))
		continue;
}

static int late(uint64_t barrier)
{
	return nudge_barrier_test(flooder, barrier, NULL, 0);
}

TEST(a_reason_gets_through_a_flood_again_and_again, .on = ANY_LATCH, .with = EVERY_WAY)
{
	struct nudge_member *me = flooded(join_waiter());
	uint64_t reasons;

	OK(wait_way->wait(me, &reasons));
	for (int round = 0; round < 3; round++) {
		receive_some(me, 10);
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		receive_until_none(me);
		OK(wait_way->wait(me, &reasons));
		EXPECT_EQ(reasons, RELOAD | NUDGE_CHANNEL);
	}
}

static const struct {
	const char *name;
	bool before_the_wait;
} moments[] = {{"before the wait", true}, {"while reading", false}};

TEST(a_barrier_gets_through_a_flood_after_the_messages_before_it, .on = ANY_LATCH,
     .with = EVERY_WAY, EACH(moments))
{
	struct nudge_member *me = flooded(join_waiter());
	uint64_t reasons, barrier;

	if (!moments[row].before_the_wait) {
		OK(wait_way->wait(me, &reasons));
		receive_some(me, 10);
	}

	uint64_t before = published;

	OK(nudge_barrier_start(flooder, 0, &barrier));
	if (!moments[row].before_the_wait)
		receive_until_none(me);
	while (late(barrier)) {
		OK(wait_way->wait(me, &reasons));
		receive_until_none(me);
		if (reasons & NUDGE_BARRIER)
			OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
	}
	EXPECT_THAT(received, >=, before);
}

TEST(a_flood_alone_never_looks_like_the_end_of_the_messages)
{
	struct nudge_member *me = flooded(join());

	await_reasons(me);
	receive_some(me, FAR_TOO_MANY / 2);
}

TEST(a_caller_that_ignores_its_reasons_is_stopped_early_only_once)
{
	struct nudge_member *me = flooded(join());

	await_reasons(me);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	receive_until_none(me);
	EXPECT_EQ(nudge_pending(me), RELOAD | NUDGE_CHANNEL);
	receive_some(me, FAR_TOO_MANY / 2);
}

TEST(a_pending_reason_does_not_cut_short_what_was_published_before_it)
{
	struct nudge_member *me = flooded(join());

	await_reasons(me);
	receive_some(me, 1);
	publish_more(50 * BACKLOG);

	uint64_t before = published;

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	receive_until_none(me);
	EXPECT_THAT(received, >=, before);
}

static void read_in_handler(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)reason, (void)data;
	receive_until_none(me);
}

static void note_reason(struct nudge_member *me, uint64_t reason, void *noted)
{
	(void)me;
	*(_Atomic uint64_t *)noted |= reason;
}

TEST(a_channel_handler_under_a_flood_lets_a_barrier_through, .on = ANY_LATCH)
{
	struct nudge_member *me = flooded(join_latched());
	_Atomic uint64_t noted = 0;
	uint64_t barrier;

	OK(nudge_on(me, NUDGE_CHANNEL, read_in_handler, NULL));
	OK(nudge_on(me, RELOAD, note_reason, &noted));
	OK(nudge_barrier_start(flooder, RELOAD, &barrier));
	while (late(barrier)) {
		OK(nudge_wait(me, NUDGE_FOREVER, NULL));
		nudge_dispatch(me);
	}
	EXPECT(noted == RELOAD && received >= BACKLOG);
}

/* A host like PostgreSQL, which takes its reasons only in its own signal handler. */
static struct nudge_member *interrupted;
static _Atomic uint64_t interrupts;

static void take_in_handler(int signal)
{
	(void)signal;
	interrupts |= nudge_take(interrupted);
}

static struct nudge_member *join_interrupted(void)
{
	handle_signal(SIGUSR1, take_in_handler);
	interrupted = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_HOST_SIGNAL, .signal = SIGUSR1));
	return interrupted;
}

TEST(a_member_that_takes_only_in_its_signal_handler_gets_barriers_through_a_flood)
{
	struct nudge_member *me = flooded(join_interrupted());
	uint64_t barrier;

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	receive_some(me, 5);
	OK(nudge_barrier_start(flooder, 0, &barrier));
	receive_until_none(me);
	while (late(barrier)) {
		uint64_t due = nudge_barrier_due(me), reasons = atomic_exchange(&interrupts, 0);

		receive_until_none(me);
		if (reasons & NUDGE_BARRIER)
			OK(nudge_barrier_ack(me, due));
	}
}

TEST(a_turn_that_was_left_unfinished_does_not_cut_short_a_later_barriers, .on = ANY_LATCH)
{
	bool in_handler = latch->kind == NUDGE_LATCH_HOST_SIGNAL;
	struct nudge_member *me = flooded(in_handler ? join_interrupted() : join_latched());

	OK(nudge_send(bus, nudge_self(me), RELOAD));
	await_reasons(me);
	receive_some(me, 1);
	publish_more(50 * BACKLOG);

	uint64_t before = published;

	OK(nudge_barrier_start(flooder, 0, &(uint64_t){0}));
	EXPECT((await_reasons(me) | interrupts) & NUDGE_BARRIER);
	receive_until_none(me);
	EXPECT_THAT(received, >=, before);
}

/* == A barrier behind unread messages == */

static uint64_t barrier_behind_messages(struct nudge_member *me)
{
	static _Atomic uint64_t noted;
	uint64_t barrier;

	OK(nudge_on(me, RELOAD, note_reason, &noted));
	flooded(me);
	OK(nudge_barrier_start(flooder, RELOAD, &barrier));
	return barrier;
}

TEST(dispatch_acknowledges_once_the_caller_has_read_to_the_end, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	uint64_t barrier = barrier_behind_messages(me);

	EXPECT(nudge_dispatch(me) & NUDGE_CHANNEL);
	expect_numbers(me, 0, BACKLOG - 1);
	EXPECT_EQ(late(barrier), 1);
	EXPECT(nudge_dispatch(me) & NUDGE_CHANNEL);
	EXPECT_EQ(late(barrier), 1);
	expect_numbers(me, BACKLOG - 1, 1);
	EXPECT_NO_MESSAGE(me);
	if (latch->kind == NUDGE_LATCH_SIGNAL) /* whose handler may have put the barrier back */
		nudge_dispatch(me);
	OK(late(barrier));
}

TEST(dispatch_acknowledges_for_a_caller_that_only_reads_on_and_dispatches_again, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	uint64_t barrier = barrier_behind_messages(me);

	for (nudge_dispatch(me); late(barrier); nudge_dispatch(me))
		receive_one(me);
	EXPECT_THAT(received, >=, BACKLOG);
}

static void read_one_in_handler(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)reason, (void)data;
	receive_one(me);
}

TEST(a_channel_handler_that_reads_one_message_a_turn_delays_the_acknowledgement, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	uint64_t barrier = barrier_behind_messages(me);

	OK(nudge_on(me, NUDGE_CHANNEL, read_one_in_handler, NULL));
	while (late(barrier)) {
		OK(nudge_wait(me, NUDGE_FOREVER, NULL));
		nudge_dispatch(me);
	}
	EXPECT_THAT(received, >=, BACKLOG);
}

TEST(the_rest_of_a_batch_counts_as_unread)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);
	uint64_t barrier;

	flooder = join();
	OK(add_text(batch, "a", "first") | add_text(batch, "a", "second"));
	OK(nudge_publish_batch(flooder, batch, 0));
	EXPECT_MESSAGE(me, "a", "first");
	OK(nudge_barrier_start(flooder, 0, &barrier));
	nudge_dispatch(me);
	EXPECT_EQ(late(barrier), 1);
	EXPECT_MESSAGE(me, "a", "second");
	nudge_dispatch(me);
	OK(late(barrier));
}

TEST(a_backlog_counts_as_unread, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	uint64_t barrier;

	flooder = join();
	OK(say(flooder, "a", "old"));
	carry_queues(3);
	OK(nudge_barrier_start(flooder, 0, &barrier));
	nudge_dispatch(me);
	EXPECT_EQ(late(barrier), 1);
	EXPECT_MESSAGE(me, "a", "old");
	nudge_dispatch(me);
	OK(late(barrier));
}

TEST(messages_for_others_do_not_delay_the_acknowledgement, .on = ANY_LATCH)
{
	struct nudge_member *me = listening(join_latched(), "b");
	uint64_t barrier;

	flooded(join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER)));
	OK(say(flooder, "b", "ours"));
	publish_more(BACKLOG);
	EXPECT_MESSAGE(me, "b", "ours");
	publish_more(BACKLOG);
	OK(nudge_barrier_start(flooder, 0, &barrier));
	nudge_dispatch(me);
	OK(late(barrier));
}

static void dispatch_in_handler(int signal)
{
	(void)signal;
	nudge_dispatch(interrupted);
}

/* The timer only samples the moments at which the table of subscriptions is being rebuilt. */
TEST(a_dispatch_that_interrupts_a_subscription_does_not_overlook_a_message)
{
	struct nudge_member *me = interrupted = listening(listening(join(), "a"), "b");
	uint64_t barrier;

	flooder = join();
	OK(say(flooder, "a", "read") | say(flooder, "b", "unread"));
	EXPECT_MESSAGE(me, "a", "read");
	OK(nudge_barrier_start(flooder, 0, &barrier));
	handle_signal(SIGALRM, dispatch_in_handler);
	OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
	for (int i = 0; i < 100000; i++) {
		char channel[32];

		snprintf(channel, sizeof channel, "channel_%d", i);
		listening(me, channel);
	}
	OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
	handle_signal(SIGALRM, SIG_IGN);
	EXPECT_EQ(late(barrier), 1);
}

TEST(reading_to_the_end_does_not_acknowledge_a_reason_that_is_left_to_the_caller)
{
	struct nudge_member *me = flooded(join());
	uint64_t barrier;

	OK(nudge_barrier_start(flooder, CANCEL, &barrier));
	EXPECT_EQ(nudge_dispatch(me), CANCEL | NUDGE_BARRIER | NUDGE_CHANNEL);
	expect_numbers(me, 0, BACKLOG);
	EXPECT_NO_MESSAGE(me);
	EXPECT_EQ(late(barrier), 1);
}

TEST(a_barrier_wait_is_interrupted_by_a_barrier_behind_unread_messages, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	uint64_t theirs = barrier_behind_messages(me), ours;

	OK(nudge_barrier_start(me, 0, &ours));
	EXPECT_EQ(nudge_barrier_wait(me, ours, NUDGE_FOREVER, NULL, 0), -EINTR);
	EXPECT_EQ(late(theirs), 1);
	expect_numbers(me, 0, BACKLOG);
	nudge_dispatch(me);
	OK(late(theirs));
}
