/* waitset.c: waiting for reasons, fds and deaths at once. */
#include "support/api.h"

#include <sys/socket.h>
#include <sys/stat.h>

static struct nudge_member *me;
static struct nudge_waitset *set;
static int ends[2];

static void open_set(void)
{
	me = join_latched();
	set = new_waitset(me);
	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
}

static struct nudge_event await_event(void)
{
	struct nudge_event events[4];
	uint64_t reasons = 1;

	EXPECT_EQ(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, events, COUNT(events)), 1);
	EXPECT_EQ(reasons, 0);
	return events[0];
}

static int wait_briefly(int64_t timeout)
{
	struct nudge_event event;
	uint64_t reasons;

	return nudge_waitset_wait(set, timeout, &reasons, &event, 1);
}

static void expect_gone(nudge_id member, const void *data)
{
	struct nudge_event event = await_event();

	EXPECT_EQ(event.events, NUDGE_GONE);
	EXPECT_EQ(event.member, member);
	EXPECT_EQ(event.fd, -1);
	EXPECT(event.data == data);
	EXPECT_EQ(nudge_send(bus, member, RELOAD), -ESRCH);
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
}

TEST(reasons_and_messages_wake_a_wait_set, .on = WITH_SET)
{
	struct peer waiter;

	if (spawn(&waiter)) {
		struct nudge_event event;
		uint64_t reasons;

		open_set();
		OK(nudge_waitset_add(set, ends[0], NUDGE_READABLE, NULL));
		ready(listening(me, "a"));
		for (int round = 1; round <= 6; round++) {
			reach(round);
			OK(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1));
			EXPECT_EQ(reasons, round % 2 ? RELOAD : NUDGE_CHANNEL);
			if (reasons == NUDGE_CHANNEL)
				EXPECT_MESSAGE(me, "a", "text");
			EXPECT_NO_MESSAGE(me);
		}
		finish();
	}
	me = join();
	for (int round = 1; round <= 6; round++) {
		await_step(round);
		await_asleep(&waiter);
		OK(round % 2 ? nudge_send(bus, waiter.id, RELOAD) : say(me, "a", "text"));
	}
	await_exit(&waiter);
}

TEST(an_fd_wakes_a_wait_set_and_is_level_triggered, .on = WITH_SET)
{
	struct peer waiter;
	int bell[2];

	OK(pipe(bell));
	if (spawn(&waiter)) {
		char byte;

		open_set();
		OK(nudge_waitset_add(set, bell[0], NUDGE_READABLE, &byte));
		ready(me);
		for (int i = 0; i < 3; i++) {
			struct nudge_event event = await_event();

			EXPECT_EQ(event.events, NUDGE_READABLE);
			EXPECT(event.fd == bell[0] && event.data == &byte && event.member == 0);
		}
		EXPECT_EQ(read(bell[0], &byte, 1), 1);
		EXPECT_EQ(wait_briefly(0), -ETIMEDOUT);
		finish();
	}
	await_asleep(&waiter);
	EXPECT_EQ(write(bell[1], "x", 1), 1);
	await_exit(&waiter);
}

TEST(a_wait_set_lasts_its_whole_timeout, .on = WITH_SET)
{
	static const int64_t timeouts[] = {INT64_MIN, 0, 1, MS / 3, 5 * MS + MS / 2};

	open_set();
	for (size_t i = 0; i < COUNT(timeouts); i++) {
		int64_t start = now();

		EXPECT_EQ(wait_briefly(timeouts[i]), -ETIMEDOUT);
		EXPECT_THAT(now() - start, >=, timeouts[i]);
	}
}

TEST(stray_signals_neither_end_nor_lengthen_a_wait_on_a_set, .on = WITH_SET | WITH_SIGNAL)
{
	atomic_bool *over = shared_memory(sizeof *over);
	struct peer waiter;

	if (spawn(&waiter)) {
		open_set();
		ready(me);

		int64_t start = now();

		EXPECT_EQ(wait_briefly(30 * MS), -ETIMEDOUT);
		EXPECT_THAT(now() - start, >=, 30 * MS);
		*over = true;
		idle_until_killed();
	}
	while (!*over) {
		await_asleep(&waiter);
		signal_child(waiter.pid, latch->signal);
	}
	kill_peer(&waiter);
}

TEST(change_replaces_the_events_and_the_data, .on = WITH_SET)
{
	static const uint32_t wanted[] = {NUDGE_WRITABLE, NUDGE_READABLE | NUDGE_WRITABLE,
	                                  NUDGE_READABLE, NUDGE_WRITABLE};
	char data[COUNT(wanted)];

	open_set();
	EXPECT_EQ(write(ends[1], "x", 1), 1);
	OK(nudge_waitset_add(set, ends[0], 0, NULL));
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
	for (size_t i = 0; i < COUNT(wanted); i++) {
		OK(nudge_waitset_change(set, ends[0], wanted[i], &data[i]));

		struct nudge_event event = await_event();

		EXPECT_EQ(event.events, wanted[i]);
		EXPECT(event.data == &data[i]);
	}
	OK(nudge_waitset_change(set, ends[0], 0, NULL));
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
}

TEST(a_removed_fd_is_forgotten_and_can_be_added_again, .on = WITH_SET)
{
	open_set();
	OK(nudge_waitset_add(set, ends[0], NUDGE_WRITABLE, NULL));
	OK(nudge_waitset_remove(set, ends[0]));
	EXPECT_EQ(wait_briefly(0), -ETIMEDOUT);
	OK(nudge_waitset_add(set, ends[0], NUDGE_WRITABLE, ends));
	EXPECT(await_event().data == ends);
}

TEST(a_hang_up_need_not_be_asked_for, .on = WITH_SET)
{
	open_set();
	OK(nudge_waitset_add(set, ends[0], 0, NULL));
	EXPECT_EQ(write(ends[1], "x", 1), 1);
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
	close(ends[1]);
	EXPECT(await_event().events & NUDGE_HANGUP);
	EXPECT(await_event().events & NUDGE_HANGUP);
}

TEST(an_fd_at_its_end_is_readable, .on = WITH_SET)
{
	int bell[2];

	open_set();
	OK(pipe(bell));
	OK(nudge_waitset_add(set, bell[0], NUDGE_READABLE, NULL));
	close(bell[1]);
	EXPECT_EQ(await_event().events, NUDGE_READABLE | NUDGE_HANGUP);
}

TEST(a_fifo_hangs_up_when_its_last_writer_closes_it, .on = WITH_SET)
{
	open_set();
	OK(mkfifo("fifo", 0600));

	int reader = open("fifo", O_RDONLY | O_NONBLOCK), writer = open("fifo", O_WRONLY);

	OK(nudge_waitset_add(set, reader, NUDGE_READABLE, NULL));
	/* Time is the subject of both long waits: macOS looks at a FIFO every 100 ms. */
	EXPECT_EQ(wait_briefly(120 * MS), -ETIMEDOUT);
	close(writer);
	EXPECT_EQ(await_event().events, NUDGE_READABLE | NUDGE_HANGUP);
	OK(nudge_waitset_remove(set, reader));
	EXPECT_EQ(wait_briefly(120 * MS), -ETIMEDOUT);
}

TEST(a_socket_whose_peer_only_stopped_sending_has_not_hung_up, .on = WITH_SET)
{
	open_set();
	OK(nudge_waitset_add(set, ends[0], NUDGE_READABLE, NULL));
	OK(shutdown(ends[1], SHUT_WR));
	EXPECT_EQ(await_event().events, NUDGE_READABLE);
	OK(nudge_waitset_change(set, ends[0], 0, NULL));
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
	close(ends[1]);
	EXPECT_EQ(await_event().events, NUDGE_HANGUP);
	OK(nudge_waitset_change(set, ends[0], NUDGE_READABLE, NULL));
	EXPECT_EQ(await_event().events, NUDGE_READABLE | NUDGE_HANGUP);
}

TEST(mistakes_with_a_wait_set_have_their_errors, .on = WITH_SET)
{
	struct nudge_waitset *second;

	open_set();
	EXPECT_EQ(nudge_waitset_create(me, &second), -EEXIST);
	EXPECT_EQ(nudge_waitset_add(set, -1, NUDGE_READABLE, NULL), -EBADF);
	EXPECT_EQ(nudge_waitset_add(set, 999, NUDGE_READABLE, NULL), -EBADF);
	EXPECT_EQ(nudge_waitset_add(set, INT32_MAX, NUDGE_READABLE, NULL), -EBADF);
	EXPECT_EQ(nudge_waitset_change(set, ends[0], 0, NULL), -ENOENT);
	EXPECT_EQ(nudge_waitset_remove(set, ends[0]), -ENOENT);
	EXPECT_EQ(nudge_waitset_remove(set, 999), -ENOENT);
	EXPECT_EQ(nudge_waitset_remove(set, -1), -ENOENT);
	OK(nudge_waitset_add(set, ends[0], NUDGE_WRITABLE, ends));
	EXPECT_EQ(nudge_waitset_add(set, ends[0], NUDGE_READABLE, NULL), -EEXIST);
	EXPECT(await_event().data == ends);
}

TEST(a_member_can_have_one_set_after_another, .on = WITH_SET)
{
	me = join_latched();
	for (int round = 0; round < 3; round++) {
		OK(nudge_waitset_create(me, &set));
		EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
		OK(nudge_send(bus, nudge_self(me), RELOAD));
		OK(nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &(struct nudge_event){0}, 1));
		nudge_waitset_destroy(set);
		EXPECT_EQ(await_reasons(me), RELOAD);
	}
}

TEST(neither_fds_nor_reasons_starve_the_other, .on = WITH_SET)
{
	enum {
		FDS = 100,
		PER_WAIT = 7
	};
	int times_seen[FDS] = {0}, with_reasons = 0;

	open_set();
	for (int i = 0; i < FDS; i++)
		OK(nudge_waitset_add(set, dup(ends[0]), NUDGE_WRITABLE, &times_seen[i]));
	for (int round = 0; round < 1000; round++) {
		struct nudge_event events[PER_WAIT];
		uint64_t reasons;

		OK(nudge_send(bus, nudge_self(me), RELOAD));

		int count = nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, events, PER_WAIT);

		EXPECT(count >= 0 && count <= PER_WAIT);
		with_reasons += reasons == RELOAD;
		while (count--)
			++*(int *)events[count].data;
	}
	EXPECT_EQ(with_reasons, 1000);
	for (int i = 0; i < FDS; i++)
		EXPECT_THAT(times_seen[i], >, 0);
}

/* The watcher is not the parent of the member that it watches. */
static struct peer start_watcher(nudge_id watched)
{
	struct peer watcher;

	if (spawn(&watcher)) {
		open_set();
		OK(nudge_waitset_watch(set, watched, &watcher));
		ready(me);
		expect_gone(watched, &watcher);
		finish();
	}
	await_asleep(&watcher);
	return watcher;
}

TEST(the_death_of_a_watched_member_wakes_every_watcher, .on = WITH_SET)
{
	struct peer victim = idle_peer(NULL);
	struct peer first = start_watcher(victim.id), second = start_watcher(victim.id);

	make_zombie(&victim);
	await_exit(&first);
	await_exit(&second);
}

TEST(the_leaving_of_a_watched_member_wakes_its_watcher, .on = WITH_SET)
{
	struct peer leaver;

	if (spawn(&leaver)) {
		me = join();
		ready(me);
		await_step(1);
		leave(me);
		join(); /* the slot's next owner is not the member that was watched */
		idle_until_killed();
	}

	struct peer watcher = start_watcher(leaver.id);

	reach(1);
	await_exit(&watcher);
}

TEST(the_leaving_of_another_member_does_not_wake_a_watcher, .on = WITH_SET)
{
	struct nudge_member *watched = join();
	struct peer watcher = start_watcher(nudge_self(watched));

	await_asleep(&watcher);
	leave(join());
	EXPECT_EQ(stats().wake_calls, 0);
	leave(watched);
	await_exit(&watcher);
}

TEST(a_stopped_member_is_not_gone, .on = WITH_SET)
{
	struct peer child = idle_peer(NULL);

	open_set();
	OK(nudge_waitset_watch(set, child.id, &child));
	stop_peer(&child);
	EXPECT_EQ(wait_briefly(10 * MS), -ETIMEDOUT);
	make_zombie(&child);
	expect_gone(child.id, &child);
	kill_peer(&child); /* which shows that the set left the child for its parent to wait for */
}

TEST(more_departures_than_the_capacity_are_all_reported, .on = WITH_SET)
{
	struct peer host;
	nudge_id ids[5];
	bool gone[COUNT(ids)] = {0};

	if (spawn(&host)) {
		for (size_t i = 0; i < COUNT(ids); i++)
			join();
		ready(NULL);
		idle_until_killed();
	}
	EXPECT_EQ(nudge_members(bus, ids, COUNT(ids)), COUNT(ids));
	open_set();
	for (size_t i = 0; i < COUNT(ids); i++)
		OK(nudge_waitset_watch(set, ids[i], &gone[i]));
	OK(nudge_waitset_unwatch(set, ids[0]));
	kill_peer(&host);
	for (size_t i = 1; i < COUNT(ids); i++) {
		struct nudge_event event;

		EXPECT_EQ(nudge_waitset_wait(set, NUDGE_FOREVER, NULL, &event, 1), 1);
		EXPECT(event.data != &gone[0] && !*(bool *)event.data);
		*(bool *)event.data = true;
	}
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
}

TEST(mistakes_with_a_watch_have_their_errors, .on = WITH_SET)
{
	struct peer watched = idle_peer(NULL);

	open_set();
	EXPECT_EQ(nudge_waitset_unwatch(set, watched.id), -ENOENT);
	OK(nudge_waitset_watch(set, watched.id, NULL));
	EXPECT_EQ(nudge_waitset_watch(set, watched.id, NULL), -EEXIST);
	OK(nudge_waitset_unwatch(set, watched.id));
	kill_peer(&watched);
	EXPECT_EQ(wait_briefly(MS), -ETIMEDOUT);
	EXPECT_EQ(nudge_waitset_watch(set, watched.id, NULL), -ESRCH);
}
