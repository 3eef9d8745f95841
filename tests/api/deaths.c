/* deaths.c: who counts as dead, who reaps them, and that all they held comes back. */
#include "support/api.h"

TEST(reap_frees_the_dead_and_only_them)
{
	struct peer living = idle_peer(NULL), dead[] = {idle_peer(NULL), idle_peer(NULL)};

	join();
	OK(nudge_reap(bus, 0));
	kill_peer(&dead[0]);
	kill_peer(&dead[1]);
	EXPECT_EQ(nudge_reap(bus, 0), 2);
	OK(nudge_reap(bus, 0));
	EXPECT_EQ(nudge_send(bus, dead[0].id, RELOAD), -ESRCH);
	OK(nudge_send(bus, living.id, RELOAD));
	EXPECT_EQ(nudge_members(bus, NULL, 0), 2);
}

TEST(a_supervisor_reaps_every_member_of_one_process)
{
	struct peer other = idle_peer(NULL), host;

	if (spawn(&host)) {
		join();
		ready(join());
		idle_until_killed();
	}
	OK(nudge_reap(bus, host.pid)); /* a mistaken word does not kill the living */
	kill_peer(&other);
	EXPECT_EQ(nudge_reap(bus, kill_peer(&host)), 2);
	EXPECT_EQ(info(other.id).alive, 0);
}

TEST(a_stopped_member_is_not_dead, .on = ANY_LATCH, .bus.members = 1)
{
	struct nudge_member *me;
	struct peer stopped;

	if (spawn(&stopped))
		finish_when_woken(join_latched(), RELOAD);
	stop_peer(&stopped);
	OK(nudge_reap(bus, 0));
	EXPECT_EQ(nudge_join(bus, NULL, &me), -EUSERS);
	EXPECT_EQ(info(stopped.id).alive, 1);
	OK(nudge_send(bus, stopped.id, RELOAD));
	resume_peer(&stopped);
	await_exit(&stopped);
}

TEST(a_zombie_is_dead)
{
	struct peer zombie = idle_peer(NULL);

	make_zombie(&zombie);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

TEST(a_member_that_ran_another_program_is_dead_and_is_not_signalled)
{
	struct peer turncoat;

	if (spawn(&turncoat))
		ready_in_another_program(
			join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL, .signal = SIGUSR2)));
	nudge_send(bus, turncoat.id, RELOAD); /* SIGUSR2 would end the new program */
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	kill_peer(&turncoat);
}

TEST(a_child_does_not_keep_its_dead_parent_alive, .on = ANY_LATCH)
{
	struct peer parent, orphan;

	if (spawn(&parent)) {
		struct nudge_member *me = join_latched();

		if (spawn(&orphan)) {
			ready(join());
			idle_until_killed();
		}
		ready(me);
		idle_until_killed();
	}
	kill_peer(&parent);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_EQ(nudge_send(bus, parent.id, RELOAD), -ESRCH);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
}

static void *join_in_thread(void *unused)
{
	(void)unused;
	return join();
}

TEST(a_member_outlives_the_thread_that_joined)
{
	struct peer host;

	if (spawn(&host)) {
		struct nudge_member *me = result_of(start_thread_with(join_in_thread, NULL));

		leave(join()); /* nor does another member's leaving harm it */
		finish_when_woken(me, RELOAD);
	}
	await_asleep(&host);
	OK(nudge_reap(bus, 0));
	OK(nudge_send(bus, host.id, RELOAD));
	await_exit(&host);
}

TEST(a_joiner_that_finds_no_slot_reaps, .bus.members = 2)
{
	struct peer living = idle_peer(NULL), dead = idle_peer("a");

	kill_peer(&dead);

	struct nudge_member *me = join();
	uint64_t position = stats().position;

	EXPECT_EQ(info(living.id).alive, 1);
	OK(say(me, "a", "for nobody"));
	EXPECT_EQ(stats().position, position); /* so the filter's bits came back */
}

TEST(a_publisher_that_finds_no_room_reaps, SMALL_BUS)
{
	struct peer slow = idle_peer("a");
	struct nudge_member *me = join();

	publish_until_refused(me, "a");
	carry_queues(2);
	EXPECT_THAT(stats().backlog_used, >, 0);
	kill_peer(&slow);
	OK(say(me, "a", "accepted"));
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
	EXPECT_EQ(stats().backlog_used, 0);
}

TEST(what_a_dead_publisher_committed_is_delivered, SMALL_BUS)
{
	struct nudge_member *me = listening(join(), "a");
	struct peer publisher;

	if (spawn(&publisher)) {
		me = join();
		for (int number = 0; number < 10; number++)
			OK(publish_number(me, "a", number, 0));
		finish();
	}
	await_exit(&publisher);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_EQ(stats().blocks_held, 0);
	carry_queues(10);
	expect_numbers(me, 0, 10);
}

/* Publishes 0, 1, 2 and so on, and reads too, until it is killed. */
static struct peer start_worker(void)
{
	struct peer worker;

	if (spawn(&worker)) {
		struct nudge_member *me = listening(join(), "a");
		struct nudge_message message;

		ready(me);
		for (uint64_t number = 0;; number += publish_number(me, "a", number, 0) == 0) {
			while (nudge_receive(me, &message) > 0)
				EXPECT(is_number(&message, message.tag));
			if (number % 16 == 15)
				let_time_pass(1); /* a pace that leaves the killer some CPU */
		}
	}
	return worker;
}

TEST(a_thousand_kills_under_load_leak_no_slot_block_or_file)
{
	struct peer workers[2];
	uint64_t next[COUNT(workers)] = {0}, seed = 1;

	open_bus("bus",
	         BUS_OPTIONS(.members = 4, .queue_size = 32 * KIB, .backlog_limit = 32 * KIB));

	struct nudge_member *me = listening(join(), "a");

	for (size_t i = 0; i < COUNT(workers); i++)
		workers[i] = start_worker();
	for (int round = 0; round < 1000; round++) {
		size_t victim = random_below(&seed, COUNT(workers));

		while (next[victim] == 0) {
			struct nudge_message message = await_message(me);

			for (size_t i = 0; i < COUNT(workers); i++)
				if (message.sender == workers[i].id)
					EXPECT(is_number(&message, next[i]++));
		}
		kill_peer(&workers[victim]);
		workers[victim] = start_worker();
		next[victim] = 0;
	}
	for (size_t i = 0; i < COUNT(workers); i++)
		kill_peer(&workers[i]);
	leave(me);
	nudge_reap(bus, 0);

	struct nudge_stats end = stats();

	EXPECT_EQ(end.members + end.blocks_held + end.backlog_used + end.queue_used, 0);
	EXPECT_THAT(count_files("bus"), <=, 1 + 4);
	join(), join();
	carry_queues(10); /* on the last two slots */
}
