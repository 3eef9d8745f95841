/* few_fds.c: a host that has hardly an fd to spare. */
#include "support/api.h"

/* One process with @count members of "a", which exits once each has polled @rounds messages. */
static struct peer start_event_loops(unsigned count, unsigned rounds)
{
	static struct nudge_member *members[300];
	struct peer peer;

	need_fds((ON_LIBKQUEUE ? 8 : 4) * COUNT(members) + ALL_FDS);
	if (!spawn(&peer))
		return peer;
	for (unsigned i = 0; i < count; i++) {
		members[i] = listening(join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_FIFO)), "a");
		pollable_fd(members[i]);
	}
	ready(NULL);
	for (unsigned round = 1; round <= rounds; round++) {
		await_step((int)(2 * round - 1));
		for (unsigned i = 0; i < count; i++) {
			EXPECT(readable(nudge_fd(members[i])));
			nudge_take(members[i]);
			EXPECT_MESSAGE(members[i], "a", "text");
			EXPECT_NO_MESSAGE(members[i]);
			EXPECT(!readable(nudge_fd(members[i])));
		}
		reach((int)(2 * round));
	}
	finish();
}

static void publish_round(struct nudge_member *me, int round)
{
	OK(say(me, "a", "text"));
	reach(2 * round - 1);
	await_step(2 * round);
}

static const struct {
	const char *name;
	unsigned fds;
} limits[] = {{"64", 64}, {"256", 256}, {"1024", 1024}};

TEST(a_publisher_wakes_more_fifos_than_it_may_open_and_keeps_few, EACH(limits))
{
	open_bus("bus", BUS_OPTIONS(.members = 512));

	struct peer loops = start_event_loops(300, 2);

	need_fds(limits[row].fds);

	struct nudge_member *me = join();
	int before = count_fds();

	publish_round(me, 1);
	publish_round(me, 2);
	EXPECT_THAT(count_fds() - before, <=, limits[row].fds / 32);
	await_exit(&loops);
}

TEST(many_handles_together_leave_the_host_about_half_of_its_fds)
{
	struct nudge_bus *handles[24];
	struct nudge_member *publishers[COUNT(handles)];

	open_bus("bus", BUS_OPTIONS(.members = 64));

	struct peer loops = start_event_loops(40, COUNT(handles));

	need_fds(256);
	for (size_t i = 0; i < COUNT(handles); i++) {
		OK(nudge_bus_open("bus", NULL, &handles[i]));
		OK(nudge_join(handles[i], NULL, &publishers[i]));
	}
	for (size_t i = 0; i < COUNT(handles); i++)
		publish_round(publishers[i], (int)i + 1);
	EXPECT_THAT(count_fds(), <=, 256 / 2 + 8);
	for (size_t i = 0; i < COUNT(handles); i++) {
		nudge_leave(publishers[i]);
		nudge_bus_close(handles[i]);
	}
	await_exit(&loops);
}

/* A busy server takes any fd that comes free, between one publish and the next. */
TEST(a_publisher_at_its_limit_wakes_fifos_that_it_never_opened)
{
	struct peer server;

	open_bus("bus", BUS_OPTIONS(.members = 64));

	struct peer loops = start_event_loops(20, 3);

	if (spawn(&server)) {
		ready(NULL);
		need_fds(64);

		struct nudge_member *me = join();

		for (int round = 1; round <= 3; round++) {
			use_up_fds();
			publish_round(me, round);
		}
		finish();
	}
	await_exit(&server);
	await_exit(&loops);
}

TEST(a_sender_at_its_limit_wakes_any_member, .on = ANY_LATCH, .with = EVERY_BUS | EVERY_WAY)
{
	struct peer sender, sleeper = sleeping_peer("a", RELOAD);

	if (spawn(&sender)) {
		ready(NULL);
		need_fds(ALL_FDS);
		use_up_fds();
		OK(nudge_send(bus, sleeper.id, RELOAD));
		finish();
	}
	await_exit(&sender);
	await_exit(&sleeper);
}

TEST(a_member_at_its_limit_spares_the_living_and_reaps_the_dead, .with = EVERY_BUS)
{
	struct peer reaper, living = idle_peer(NULL), dead = idle_peer(NULL);

	if (spawn(&reaper)) {
		ready(join());
		need_fds(ALL_FDS);
		use_up_fds();
		await_step(1);
		EXPECT_EQ(nudge_reap(bus, 0), 1);
		EXPECT(info(living.id).alive);
		finish();
	}
	kill_peer(&dead);
	reach(1);
	await_exit(&reaper);
}

static void skip_on_libkqueue(void)
{
	if (ON_LIBKQUEUE)
		skip("libkqueue needs fds of its own, and leaks some when kqueue() fails");
}

TEST(an_fd_that_cannot_be_had_leaves_the_member_as_it_was, .on = WITH_FD)
{
	struct peer host;

	if (spawn(&host)) {
		struct nudge_member *me = join_latched();
		int fd, spare = ALL_FDS;

		ready(NULL);
		skip_on_libkqueue();
		need_fds(ALL_FDS);
		use_up_fds();
		for (int before = count_fds(); (fd = nudge_fd(me)) < 0; before--) {
			EXPECT_EQ(fd, -EMFILE);
			EXPECT_EQ(count_fds(), before);
			EXPECT_EQ(nudge_wait(me, MS, NULL), -ETIMEDOUT);
			OK(close(--spare));
		}
		EXPECT_THAT(ALL_FDS - spare, >=, 1);
		EXPECT_THAT(ALL_FDS - spare, <=, 2);
		OK(nudge_send(bus, nudge_self(me), QUIT));
		EXPECT(readable(fd));
		finish();
	}
	await_exit(&host);
}

TEST(a_host_at_its_limit_is_reminded, .on = WITH_FD, SMALL_BUS)
{
	struct peer host, stalled = idle_peer("a");

	if (spawn(&host)) {
		struct nudge_member *me = join_latched();
		int fd = pollable_fd(me);

		skip_on_libkqueue();
		need_fds(ALL_FDS);
		use_up_fds();
		remind_after(me, MS);
		publish_until_refused(me, "a");
		ready(NULL);
		await_step(1);
		await_readable(fd);
		EXPECT_EQ(nudge_take(me), NUDGE_ROOM);
		OK(say(me, "a", "accepted"));
		finish();
	}
	kill_peer(&stalled);
	reach(1);
	await_exit(&host);
}
