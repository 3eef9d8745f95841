/* members.c: joining, leaving, ids and names. */
#include "support/api.h"

#define CALLED(text) MEMBER_OPTIONS(.name = (text))

TEST(ids_are_in_range_and_never_repeat, .bus.members = 1)
{
	nudge_id ids[300];

	for (size_t i = 0; i < COUNT(ids); i++) {
		struct nudge_member *me = join();

		ids[i] = nudge_self(me);
		EXPECT(ids[i] > 0 && ids[i] < UINT64_C(1) << 53);
		for (size_t j = 0; j < i; j++)
			EXPECT(ids[i] != ids[j]);
		leave(me);
	}
}

TEST(a_full_bus_refuses_a_joiner_until_somebody_leaves, .bus.members = 2)
{
	struct nudge_member *first = join(), *refused;
	struct peer second = idle_peer(NULL);
	int fds = count_fds();

	EXPECT_EQ(nudge_join(bus, NULL, &refused), -EUSERS);
	EXPECT_EQ(count_fds(), fds);
	leave(first);
	join();
	EXPECT_EQ(info(second.id).alive, 1);
}

TEST(an_old_id_never_reaches_the_slots_next_owner, .on = ANY_LATCH, .bus.members = 1)
{
	struct nudge_member *me = join_latched();
	nudge_id old = nudge_self(me);

	for (int owner = 0; owner < 10; owner++) {
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		leave(me);
		EXPECT_EQ(nudge_send(bus, old, CANCEL), -ESRCH);
		me = join_latched();
		EXPECT_EQ(nudge_send(bus, old, CANCEL), -ESRCH);
		EXPECT_EQ(nudge_wait(me, 0, NULL), -ETIMEDOUT);
	}
}

TEST(an_id_that_was_never_given_names_nobody)
{
	struct nudge_member *me = join();
	struct nudge_waitset *set = new_waitset(me);
	struct nudge_member_info about = {.size = sizeof about};

	EXPECT_EQ(nudge_send(bus, 0, RELOAD), -ESRCH);
	EXPECT_EQ(nudge_send(bus, UINT64_MAX, RELOAD), -ESRCH);
	for (int bit = 0; bit < 64; bit++) {
		nudge_id id = nudge_self(me) ^ UINT64_C(1) << bit;

		EXPECT_EQ(nudge_send(bus, id, RELOAD), -ESRCH);
		EXPECT_EQ(nudge_describe(bus, id, &about), -ESRCH);
		EXPECT_EQ(nudge_waitset_watch(set, id, NULL), -ESRCH);
	}
	EXPECT_EQ(nudge_pending(me), 0);
}

TEST(the_next_owner_inherits_no_message_or_subscription, SMALL_BUS)
{
	struct nudge_member *publisher = join(), *old = listening(join(), "a");

	publish_until_refused(publisher, "a");
	leave(old);

	struct nudge_member *next = join();

	OK(say(publisher, "a", "for nobody"));
	EXPECT_EQ(nudge_pending(next), 0);
	OK(say(publisher, "a", "for nobody"));
	listening(next, "a");
	OK(say(publisher, "a", "new"));
	EXPECT_MESSAGE(next, "a", "new");
	EXPECT_NO_MESSAGE(next);
	EXPECT_EQ(stats().backlog_used, 0);
}

TEST(a_name_is_kept_whole_or_refused)
{
	char name[NUDGE_MAX_NAME + 2] = {0};
	struct nudge_member *me;
	nudge_id found;

	memset(name, 'n', NUDGE_MAX_NAME);
	me = join_as(CALLED(name));
	OK(nudge_find(bus, name, &found));
	EXPECT_EQ(found, nudge_self(me));
	OK(strcmp(info(found).name, name));
	EXPECT_EQ(nudge_find(bus, name + 1, &found), -ESRCH);

	name[NUDGE_MAX_NAME] = 'n';
	EXPECT_EQ(nudge_join(bus, CALLED(name), &me), -ENAMETOOLONG);
	EXPECT_EQ(nudge_find(bus, name, &found), -ESRCH);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
}

TEST(find_passes_over_the_dead_and_the_departed)
{
	struct peer first;
	nudge_id found;

	if (spawn(&first)) {
		ready(join_as(CALLED("writer")));
		idle_until_killed();
	}

	struct nudge_member *second = join_as(CALLED("writer"));

	kill_peer(&first);
	OK(nudge_find(bus, "writer", &found));
	EXPECT_EQ(found, nudge_self(second));
	leave(second);
	join();
	EXPECT_EQ(nudge_find(bus, "writer", &found), -ESRCH);
}

TEST(the_list_counts_everyone_and_fills_only_its_capacity)
{
	nudge_id me = nudge_self(join()), ids[3] = {0};
	struct peer dead = idle_peer(NULL);

	kill_peer(&dead);
	EXPECT_EQ(nudge_members(bus, ids, 1), 2);
	EXPECT_EQ(ids[1], 0);
	EXPECT_EQ(nudge_members(bus, ids, 3), 2);
	EXPECT((ids[0] == me && ids[1] == dead.id) || (ids[0] == dead.id && ids[1] == me));
	EXPECT_EQ(ids[2], 0);
}

TEST(a_member_is_described_as_it_joined)
{
	const uint32_t flags = NUDGE_MEMBER_DROP | NUDGE_MEMBER_NO_SPIN;
	struct peer peer;

	if (spawn(&peer)) {
		ready(join_as(MEMBER_OPTIONS(.name = "worker", .flags = flags)));
		idle_until_killed();
	}

	struct nudge_member_info about = info(peer.id);

	EXPECT_TEXT(about.name, "worker");
	EXPECT_EQ(about.pid, peer.pid);
	EXPECT_EQ(about.flags, flags);
	EXPECT_EQ(about.alive, 1);
	EXPECT(!about.lag && !about.backlog && !about.behind);
	kill_peer(&peer);
	EXPECT_EQ(info(peer.id).alive, 0);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_EQ(nudge_describe(bus, peer.id, &about), -ESRCH);
}

TEST(a_member_has_the_latch_that_it_asked_for, .on = ANY_LATCH)
{
	uint32_t in_use = info(nudge_self(join_latched())).latch;

	EXPECT(in_use != NUDGE_LATCH_AUTO);
	EXPECT(in_use == latch->kind || latch->kind == NUDGE_LATCH_AUTO);
}

TEST(a_latch_of_another_platform_is_refused)
{
	static const int foreign[] = {
#if USE_KQUEUE
		NUDGE_LATCH_FUTEX,
		NUDGE_LATCH_EVENTFD,
		NUDGE_LATCH_SIGNALFD,
#else
		NUDGE_LATCH_KQUEUE,
#endif
	};
	struct nudge_member *me;

	for (size_t i = 0; i < COUNT(foreign); i++)
		EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = foreign[i]), &me), -ENOTSUP);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(a_latch_has_the_fd_and_the_wait_set_that_the_header_says, .on = ANY_LATCH)
{
	struct nudge_member *me = join_latched();
	struct nudge_waitset *set = NULL;

	EXPECT_EQ(nudge_waitset_create(me, &set), latch->offers & WITH_SET ? 0 : -ENOTSUP);
	nudge_waitset_destroy(set);
	if (latch->offers & WITH_FD)
		EXPECT_EQ(pollable_fd(me), nudge_fd(me));
	else
		EXPECT_EQ(nudge_fd(me), -ENOTSUP);
}

TEST(the_signal_latch_does_not_displace_a_handler)
{
	struct nudge_member *me;
	struct sigaction after;

	handle_signal(SIGURG, ignore_signal);
	EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL), &me), -EBUSY);
	OK(sigaction(SIGURG, NULL, &after));
	EXPECT(after.sa_handler == ignore_signal);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(the_host_signal_latch_needs_the_hosts_handler)
{
	struct nudge_member *me;

	EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_HOST_SIGNAL), &me), -EINVAL);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(two_members_on_one_signal_are_both_woken_or_the_second_is_refused, .on = WITH_SIGNAL)
{
	struct peer pair;

	if (spawn(&pair)) {
		struct nudge_member *members[2] = {join_latched()};
		int result = nudge_join(
			bus, MEMBER_OPTIONS(.latch = latch->kind, .signal = latch->signal),
			&members[1]);

		EXPECT(result == 0 || result == -EBUSY);
		ready(NULL);
		for (int round = 1; round <= 4; round++) {
			reach(round);
			EXPECT_EQ(await_reasons(members[result ? 0 : round % 2]), RELOAD);
			if (result == 0)
				EXPECT_EQ(await_reasons(members[1 - round % 2]), RELOAD);
		}
		finish();
	}
	for (int round = 1; round <= 4; round++) {
		await_step(round);
		await_asleep(&pair);
		OK(nudge_broadcast(bus, RELOAD));
	}
	await_exit(&pair);
}

static void *join_on_same_signal(void *unused)
{
	struct nudge_member *me = NULL;

	EXPECT_EQ(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL), &me),
	          USE_KQUEUE ? -EBUSY : 0);
	nudge_leave(me);
	return unused;
}

TEST(two_threads_share_a_signal_only_where_it_can_be_sent_to_a_thread)
{
	join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	result_of(start_thread_with(join_on_same_signal, NULL));
}
