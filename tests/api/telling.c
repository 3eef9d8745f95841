/* telling.c: the two audiences that need no channel's name: one member, and whoever hears all. */
#include "support/api.h"

static int tell(struct nudge_member *me, nudge_id to, const char *text)
{
	return nudge_tell(me, to, text, strlen(text), 7, 0);
}

static struct nudge_member *hearing_all(struct nudge_member *me)
{
	OK(nudge_subscribe(me, "", NUDGE_PREFIX, NULL));
	return me;
}

TEST(only_the_member_that_is_told_hears_it_and_in_the_one_order, .with = EVERY_BUS)
{
	struct nudge_member *me = join(), *told = listening(join(), "a"), *bare = join();
	struct nudge_member *nosy = hearing_all(join());

	OK(say(me, "a", "1"));
	OK(tell(me, nudge_self(told), "2"));
	OK(tell(me, nudge_self(bare), "3"));
	OK(say(me, "a", "4"));
	EXPECT_MESSAGE(told, "a", "1");
	struct nudge_message message = EXPECT_MESSAGE(told, "", "2");

	EXPECT(message.flags == (NUDGE_TOLD | NUDGE_LAST) && message.tag == 7);
	EXPECT_EQ(message.sender, nudge_self(me));
	EXPECT_EQ(EXPECT_MESSAGE(told, "a", "4").flags, NUDGE_LAST);
	EXPECT_MESSAGE(bare, "", "3");
	EXPECT_NO_MESSAGE(bare);
	EXPECT_MESSAGE(nosy, "a", "1");
	EXPECT_MESSAGE(nosy, "a", "4");
	EXPECT_NO_MESSAGE(nosy);
	OK(tell(me, nudge_self(me), "5"));
	EXPECT_MESSAGE(me, "", "5");
	OK(nudge_pending(nosy) | nudge_pending(bare));
}

TEST(a_tell_wakes_a_member_that_has_no_subscription, .on = ANY_LATCH, .with = EVERY_WAY)
{
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *me = join_waiter();

		ready(me);
		for (uint64_t reasons = 0; reasons != NUDGE_CHANNEL;)
			OK(wait_way->wait(me, &reasons));
		EXPECT_MESSAGE(me, "", "wake");
		finish();
	}
	await_asleep(&peer);
	OK(tell(join(), peer.id, "wake"));
	await_exit(&peer);
}

TEST(a_member_that_has_gone_cannot_be_told_nor_can_its_heir)
{
	struct nudge_member *me = join(), *leaver = join();
	nudge_id left = nudge_self(leaver);

	OK(tell(me, left, "unread"));
	leave(leaver);
	struct nudge_member *heir = join();
	struct peer dead = idle_peer(NULL);

	EXPECT_EQ(tell(me, left, "late"), -ESRCH);
	EXPECT_NO_MESSAGE(heir);
	stop_peer(&dead);
	OK(tell(me, dead.id, "stopped"));
	make_zombie(&dead);
	EXPECT_EQ(tell(me, dead.id, "dead"), -ESRCH);
	EXPECT_EQ(tell(me, 0, ""), -ESRCH);
	EXPECT_EQ(tell(me, UINT64_MAX, ""), -ESRCH);
	EXPECT_EQ(nudge_tell(me, nudge_self(heir), NULL, 1, 0, 0), -EINVAL);
	EXPECT_EQ(nudge_tell(me, nudge_self(heir), "", MIB, 0, 0), -EMSGSIZE);
	EXPECT_EQ(tell(with_prepared(me, "a"), nudge_self(heir), ""), -EBUSY);
}

TEST(a_member_that_has_not_agreed_to_be_told_is_left_alone)
{
	struct nudge_member *me = join();

	leave(join()); /* the slot's last owner had agreed */
	struct nudge_member *plain = join_as(NULL);

	EXPECT_EQ(tell(me, nudge_self(plain), "unasked"), -ECONNREFUSED);
	EXPECT_EQ(nudge_wait(plain, 0, NULL), -ETIMEDOUT);
	EXPECT_NO_MESSAGE(plain);
}

TEST(what_is_told_waits_in_the_backlog_and_holds_up_no_channel, SMALL_BUS)
{
	struct nudge_member *me = join(), *slow = join();
	uint64_t accepted = 0;

	while (nudge_tell(me, nudge_self(slow), pattern(accepted, 50), 50, accepted, 0) == 0)
		accepted++;
	EXPECT_EQ(nudge_held_by(me), nudge_self(slow));
	carry_queues(3);
	for (uint64_t number = 0; number < accepted; number++) {
		struct nudge_message message = await_message(slow);

		EXPECT(message.tag == number && !memcmp(message.data, pattern(number, 50), 50));
	}
	EXPECT_NO_MESSAGE(slow);
	EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
}

TEST(a_wait_to_tell_ends_when_the_member_dies, SMALL_BUS)
{
	struct peer slow = idle_peer(NULL), teller;

	if (spawn(&teller)) {
		struct nudge_member *me = join();

		while (tell(me, slow.id, "fill") == 0)
			continue;
		ready(me);
		EXPECT_EQ(nudge_tell(me, slow.id, "", 0, 0, NUDGE_FOREVER), -ESRCH);
		finish();
	}
	await_asleep(&teller);
	kill_peer(&slow);
	await_exit(&teller);
}

TEST(the_empty_prefix_hears_every_channel_and_gap_once)
{
	struct nudge_member *me = join(), *all = listening(join(), "a");

	OK(say(me, "plain", "early"));
	hearing_all(hearing_all(all));
	OK(say(me, "plain", "1") | say(me, "a", "2") | say(me, "x/y.z", "3"));
	OK(nudge_publish_gap(me, "x/", NUDGE_PREFIX, 0));
	EXPECT_MESSAGE(all, "plain", "1");
	EXPECT_MESSAGE(all, "a", "2");
	EXPECT_MESSAGE(all, "x/y.z", "3");
	EXPECT(await_message(all).flags & NUDGE_GAP);
	OK(nudge_unsubscribe(all, "", NUDGE_PREFIX));
	OK(say(me, "plain", "4"));
	EXPECT_MESSAGE(all, "plain", "4");
	EXPECT_NO_MESSAGE(all);
	OK(nudge_unsubscribe(all, "", NUDGE_PREFIX));
	EXPECT_EQ(nudge_unsubscribe(all, "", NUDGE_PREFIX), -ENOENT);
	OK(nudge_subscribe(all, "other/", NUDGE_PREFIX, NULL));
	OK(say(me, "plain", "5"));
	OK(nudge_pending(all));
	EXPECT_EQ(nudge_subscribe(all, "", 0, NULL), -EINVAL);
}

TEST(the_heir_of_one_that_heard_everything_does_not)
{
	struct nudge_member *me = join();

	leave(hearing_all(join()));
	struct nudge_member *heir = join();

	OK(nudge_subscribe(heir, "other/", NUDGE_PREFIX, NULL));
	OK(say(me, "plain", ""));
	OK(nudge_pending(heir));
}
