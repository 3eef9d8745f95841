/* room.c: how a publisher that was refused waits, or is told, until there is room. */
#include "support/api.h"

/* A publisher that has filled channel "a", and sleeps until it has published one more. */
static struct peer start_held_publisher(_Atomic uint64_t *accepted)
{
	struct peer publisher;

	if (spawn(&publisher)) {
		struct nudge_member *me = join_latched();

		*accepted = publish_until_refused(me, "a");
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		ready(me);
		OK(publish_number(me, "a", *accepted, NUDGE_FOREVER));
		EXPECT_EQ(nudge_take(me) & NUDGE_APP_REASONS, RELOAD | CANCEL);
		finish();
	}
	await_asleep(&publisher);
	OK(nudge_send(bus, publisher.id, CANCEL));
	await_asleep(&publisher);
	return publisher;
}

TEST(a_held_publisher_sleeps_until_the_member_reads, .on = ANY_LATCH, SMALL_BUS)
{
	_Atomic uint64_t *accepted = shared_memory(sizeof *accepted);
	struct nudge_member *slow = listening(join(), "a");
	struct peer publisher = start_held_publisher(accepted);

	expect_numbers(slow, 0, *accepted + 1);
	await_exit(&publisher);
}

TEST(a_held_publisher_goes_on_when_the_member_leaves, .on = ANY_LATCH, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a");
	struct peer publisher = start_held_publisher(shared_memory(sizeof(uint64_t)));

	leave(slow);
	await_exit(&publisher);
}

TEST(a_held_publisher_goes_on_when_the_member_unsubscribes, .on = ANY_LATCH, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a");
	struct peer publisher = start_held_publisher(shared_memory(sizeof(uint64_t)));

	OK(nudge_unsubscribe(slow, "a", 0));
	await_exit(&publisher);
}

TEST(a_held_publisher_goes_on_when_the_member_dies, .on = ANY_LATCH, SMALL_BUS)
{
	struct peer slow = idle_peer("a");
	struct peer publisher = start_held_publisher(shared_memory(sizeof(uint64_t)));

	kill_peer(&slow);
	await_exit(&publisher);
}

TEST(a_wait_for_room_ends_at_its_deadline, .on = ANY_LATCH, SMALL_BUS)
{
	struct nudge_member *me = join_latched(), *slow = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);
	uint64_t accepted = publish_until_refused(me, "a");
	int64_t start = now();

	OK(add_text(batch, "a", "refused"));
	EXPECT_EQ(publish_number(me, "a", 0, 2 * MS), -EAGAIN);
	EXPECT_EQ(nudge_publish_batch(me, batch, 2 * MS), -EAGAIN);
	EXPECT_EQ(nudge_prepare(me, batch, 2 * MS), -EAGAIN);
	EXPECT_EQ(nudge_publish_gap(me, "a", 0, 2 * MS), -EAGAIN);
	EXPECT_THAT(now() - start, >=, 8 * MS);
	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	expect_numbers(slow, 0, accepted);
	EXPECT_NO_MESSAGE(slow);
}

TEST(an_event_loop_hears_of_room_through_its_fd, .on = WITH_FD, SMALL_BUS)
{
	struct nudge_member *me = join_latched(), *slow = listening(join(), "a");
	int fd = pollable_fd(me);
	uint64_t accepted = publish_until_refused(me, "a");

	nudge_take(me);
	EXPECT_EQ(say(me, "a", "refused"), -EAGAIN);
	EXPECT(!readable(fd));
	expect_numbers(slow, 0, accepted);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
	OK(say(me, "a", "accepted"));
}

/* A blocking publish also looks again on a timer, so only these show that it is told. */
TEST(room_is_announced_however_the_member_gets_out_of_the_way, SMALL_BUS)
{
	struct nudge_member *me = join(), *unsubscriber = listening(join(), "a");
	struct nudge_member *leaver = listening(join(), "b");
	struct peer victim = idle_peer("c");

	for (int way = 0; way < 3; way++) {
		const char channel[] = {(char)('a' + way), 0};

		publish_until_refused(me, channel);
		nudge_take(me);
		EXPECT_EQ(say(me, channel, "refused"), -EAGAIN);
		EXPECT_EQ(nudge_pending(me), 0);
		if (way == 0)
			OK(nudge_unsubscribe(unsubscriber, "a", 0));
		else if (way == 1)
			leave(leaver);
		else
			EXPECT_EQ(nudge_reap(bus, kill_peer(&victim)), 1);
		EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
		OK(say(me, channel, "accepted"));
	}
}

TEST(a_publisher_does_not_wait_for_its_own_unread_messages, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	uint64_t accepted = 0;
	int result;

	while ((result = publish_number(me, "a", accepted, NUDGE_FOREVER)) == 0)
		accepted++;
	EXPECT_EQ(result, -EDEADLK);
	EXPECT_EQ(say(me, "a", "refused"), -EAGAIN);
	EXPECT_EQ(nudge_held_by(me), nudge_self(me));
	expect_numbers(me, 0, accepted);
	OK(publish_number(me, "a", accepted, NUDGE_FOREVER));
}

TEST(a_refused_large_batch_is_not_told_of_room_by_its_own_failure, .bus.members = 8,
     .bus.queue_size = 32 * KIB, .bus.backlog_size = 16 * KIB)
{
	enum {
		SIZE = 30 * KIB
	};
	struct nudge_member *me = join();

	listening(join(), "a");
	listening(join(), "b");
	while (say(me, "a", "x") == 0) /* so small that the log runs out before the blocks do */
		continue;
	for (int attempt = 0; attempt < 3; attempt++) {
		nudge_take(me);
		EXPECT_EQ(nudge_publish(me, "b", pattern(0, SIZE), SIZE), -EAGAIN);
		EXPECT_EQ(nudge_pending(me), 0);
	}
}
