/* event_loop.c: a member's fd is readable while there is work, and quiet when there is none. */
#include "support/api.h"

static int drain(struct nudge_member *me)
{
	nudge_take(me);
	return discard_messages(me);
}

TEST(each_send_makes_the_fd_readable_until_it_is_taken, .on = WITH_FD)
{
	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);

	for (int round = 0; round < 5; round++) {
		EXPECT(!readable(fd));
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		EXPECT(readable(fd));
		EXPECT_EQ(nudge_pending(me), RELOAD);
		EXPECT(readable(fd));
		EXPECT_EQ(round % 2 ? nudge_take(me) : nudge_dispatch(me), RELOAD);
	}
}

TEST(what_came_before_the_fd_was_asked_for_makes_it_readable, .on = WITH_FD)
{
	struct nudge_member *me = listening(join_latched(), "a");

	OK(say(me, "a", "early"));
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT(readable(pollable_fd(me)));
}

TEST(the_fd_stays_readable_while_any_message_is_unread, .on = WITH_FD)
{
	struct nudge_member *me = listening(join_latched(), "a"), *publisher = join();
	struct nudge_batch *batch = new_batch(0);
	struct nudge_waitset *set = new_waitset(me);
	struct nudge_event event;
	int fd = pollable_fd(me);
	uint64_t reasons, barrier;

	for (int i = 0; i < 5; i++) {
		OK(say(publisher, "a", "text"));
		OK(add_text(batch, "a", "text"));
	}
	OK(nudge_publish_batch(publisher, batch, 0));
	for (int unread = 9; unread > 0; unread--) {
		EXPECT_MESSAGE(me, "a", "text");
		EXPECT(readable(fd));
		EXPECT_EQ(nudge_take(me) & ~NUDGE_ACKED, NUDGE_CHANNEL);
		EXPECT(readable(fd));
		EXPECT_EQ(nudge_dispatch(me), NUDGE_CHANNEL);
		EXPECT(readable(fd));
		OK(nudge_wait(me, NUDGE_FOREVER, &reasons));
		EXPECT_EQ(reasons, NUDGE_CHANNEL);
		EXPECT(readable(fd));
		OK(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1));
		EXPECT(readable(fd));
		OK(nudge_barrier_start(me, 0, &barrier));
		EXPECT_EQ(nudge_barrier_wait(me, barrier, MS / 10, NULL, 0), 1);
		EXPECT(readable(fd));
		OK(say(listening(me, "b"), "c", "for nobody"));
		OK(nudge_unsubscribe(me, "b", 0));
		EXPECT(readable(fd));
	}
	EXPECT_EQ(drain(me), 1);
}

TEST(the_fd_is_quiet_after_the_documented_drain, .on = WITH_FD)
{
	struct nudge_member *me = listening(join_latched(), "a"), *publisher = join();
	int fd = pollable_fd(me);

	for (int count = 0; count < 200; count = 2 * count + 1) {
		for (int i = 0; i < count; i++)
			OK(say(publisher, "a", "text"));
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		EXPECT(readable(fd));
		EXPECT_EQ(drain(me), count);
		EXPECT(!readable(fd));
		EXPECT_EQ(nudge_pending(me), 0);
	}
}

TEST(a_reason_that_comes_during_the_drain_keeps_the_fd_readable, .on = WITH_FD)
{
	struct nudge_member *me = listening(join_latched(), "a");
	int fd = pollable_fd(me);

	OK(say(me, "a", "one"));
	OK(say(me, "a", "two"));
	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT_MESSAGE(me, "a", "one");
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_MESSAGE(me, "a", "two");
	EXPECT_NO_MESSAGE(me);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), RELOAD);
}

TEST(the_fd_still_works_after_a_wait, .on = WITH_FD)
{
	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);

	EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	OK(nudge_wait(me, NUDGE_FOREVER, NULL));
	EXPECT(readable(fd));
	EXPECT_EQ(await_reasons(me), RELOAD);
	EXPECT(!readable(fd));
	OK(nudge_send(bus, nudge_self(me), CANCEL));
	EXPECT(readable(fd));
}

TEST(a_reason_left_pending_by_a_wait_for_room_keeps_the_fd_readable, .on = WITH_FD, SMALL_BUS)
{
	struct nudge_member *me = join_latched();
	int fd = pollable_fd(me);

	listening(join(), "a");
	publish_until_refused(me, "a");
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	EXPECT_EQ(publish_number(me, "a", 0, 2 * MS), -EAGAIN);
	EXPECT(readable(fd));
	EXPECT(nudge_take(me) & RELOAD);
}

TEST(an_event_loop_gets_every_message_of_a_busy_publisher, .on = WITH_FD, SMALL_BUS)
{
	enum {
		MESSAGES = 5000
	};
	struct peer loop;

	if (spawn(&loop)) {
		struct nudge_member *me = listening(join_latched(), "a");
		struct nudge_message message;
		int fd = pollable_fd(me);

		ready(me);
		for (uint64_t next = 0; next < MESSAGES;) {
			await_readable(fd);
			nudge_take(me);
			for (int turn = 0; turn < 7 && nudge_receive(me, &message) > 0; turn++)
				EXPECT(is_number(&message, next++));
		}
		finish();
	}

	struct nudge_member *me = join();

	for (int number = 0; number < MESSAGES; number++)
		OK(publish_number(me, "a", number, NUDGE_FOREVER));
	await_exit(&loop);
}

TEST(a_new_members_fd_is_quiet_whatever_the_last_owner_left, .on = WITH_FD, .bus.members = 1)
{
	struct nudge_member *me = join_latched();

	pollable_fd(me);
	OK(nudge_send(bus, nudge_self(me), RELOAD));
	leave(me);
	EXPECT(!readable(pollable_fd(join_latched())));
}

TEST(a_member_kicks_itself_without_opening_its_fifo_again, .on = WITH_FD, .with = NAMED)
{
	struct nudge_member *me = listening(join_latched(), "a");
	struct peer publisher;
	int fd = pollable_fd(me);

	if (spawn(&publisher)) { /* so that this process never opens the FIFO as a sender */
		OK(say(join(), "a", "text"));
		finish();
	}
	await_exit(&publisher);
	OK(nudge_bus_remove("bus"));

	int before = count_fds();

	EXPECT_EQ(nudge_take(me), NUDGE_CHANNEL);
	EXPECT(readable(fd));
	EXPECT_EQ(count_fds(), before);
}

TEST(leaving_closes_what_the_fd_took, .on = WITH_FD)
{
	struct nudge_member *stays = join(); /* so the process keeps its lifeline */
	int before = count_fds();
	struct nudge_member *me = join_latched();

	if (ON_LIBKQUEUE)
		skip("libkqueue closes its own fds later, in a thread");
	pollable_fd(me);
	leave(me);
	EXPECT_EQ(count_fds(), before);
	leave(stays);
}
