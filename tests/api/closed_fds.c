/* closed_fds.c: a host that closes the library's fds, as closefrom() does, and opens its own. */
#include "support/api.h"

#include <sys/stat.h>
#ifdef __linux__
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#endif

#define HOSTS "the host's own"

static int open_file(void)
{
	write_file("file", HOSTS, sizeof HOSTS);
	return open("file", O_RDWR);
}

static void check_file(int fd)
{
	char text[2 * sizeof HOSTS];

	EXPECT_EQ(read(fd, text, sizeof text), sizeof HOSTS);
	EXPECT_TEXT(text, HOSTS);
}

static int open_fifo(void)
{
	OK(mkfifo("fifo", 0600));

	int fd = open("fifo", O_RDWR | O_NONBLOCK);

	EXPECT_EQ(write(fd, HOSTS, sizeof HOSTS), sizeof HOSTS);
	return fd;
}

static int open_directory(void)
{
	OK(mkdir("directory", 0700));
	return open("directory", O_RDONLY);
}

static void check_directory(int fd)
{
	(void)fd;
	EXPECT_EQ(count_files("directory"), 0);
}

#ifdef __linux__
/* fstat() cannot tell one eventfd from another, nor from an epoll set or a signalfd. */
static int open_eventfd(void)
{
	return eventfd(0, EFD_NONBLOCK);
}

static void check_eventfd(int fd)
{
	EXPECT(!readable(fd));
}
#endif

/* What takes the numbers of the library's fds, and how to tell that it was left alone. */
static const struct usurper {
	const char *name;
	int (*open)(void);
	void (*check)(int fd);
} usurpers[] = {
	{"nothing", NULL, NULL},
	{"file", open_file, check_file},
	{"fifo", open_fifo, check_file},
	{"directory", open_directory, check_directory},
#ifdef __linux__
	{"eventfd", open_eventfd, check_eventfd},
#endif
};

static void close_everything(void)
{
	close_all_fds();
	if (!usurpers[row].open)
		return;
	EXPECT_EQ(usurpers[row].open(), 3);
	for (int fd = 4; fd < ALL_FDS; fd++)
		EXPECT_EQ(dup2(3, fd), fd);
}

/* Freeing the bus and its members comes last, since it must not close the host's fds either. */
static _Noreturn void expect_no_harm(void)
{
	fixture_close();
	if (!usurpers[row].open)
		finish();
	for (int fd = 3; fd < ALL_FDS; fd++)
		if (fcntl(fd, F_GETFD) != 0)
			FAIL("the library closed or changed the host's fd %d", fd);
	usurpers[row].check(3);
	finish();
}

TEST(a_child_that_closed_everything_evicts_nobody, .with = EVERY_BUS, EACH(usurpers),
     .bus.members = 2)
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.name = "parent")), *refused;
	struct peer child, other = idle_peer(NULL);

	if (spawn(&child)) {
		nudge_id found;

		ready(NULL);
		close_everything();
		for (int i = 0; i < 2; i++) {
			int reaped = nudge_reap(bus, i ? other.pid : 0);

			EXPECT(reaped == 0 || reaped == -EBADF);
		}
		EXPECT(info(other.id).alive);
		OK(nudge_find(bus, "parent", &found));
		EXPECT_THAT(nudge_join(bus, NULL, &refused), <, 0);
		expect_no_harm();
	}
	await_exit(&child);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 2);
	OK(say(me, "a", "text"));
}

TEST(a_child_that_closed_everything_cannot_join, .on = ANY_LATCH, .with = EVERY_BUS, EACH(usurpers))
{
	struct peer child;

	if (spawn(&child)) {
		struct nudge_member *me;

		ready(NULL);
		close_everything();
		if (latch->kind == NUDGE_LATCH_HOST_SIGNAL)
			handle_signal(latch->signal, ignore_signal);
		EXPECT_EQ(nudge_join(bus,
		                     MEMBER_OPTIONS(.latch = latch->kind, .signal = latch->signal),
		                     &me),
		          -EBADF);
		expect_no_harm();
	}
	await_exit(&child);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(a_child_that_closed_everything_opens_the_bus_again_and_is_a_member, EACH(usurpers))
{
	struct peer child;

	open_bus("bus", NULL);

	struct nudge_member *me = join();

	if (spawn(&child)) {
		struct nudge_bus *old = bus;

		ready(NULL);
		close_everything();
		OK(nudge_bus_open("bus", NULL, &bus));

		struct nudge_member *fresh = listening(join(), "a");
		int fd = pollable_fd(fresh);

		/* The new handle's fds may have the numbers of the old one's. */
		leave(me);
		nudge_bus_close(old);
		OK(nudge_reap(bus, 0));
		reach(1);
		await_readable(fd);
		EXPECT_MESSAGE(fresh, "a", "text");
		leave(join());
		expect_no_harm();
	}
	await_step(1);
	OK(nudge_reap(bus, 0));
	OK(say(me, "a", "text"));
	await_exit(&child);
}

/* The first wake-up leaves the sleeper's FIFO in the cache that the child inherits. */
TEST(a_sender_that_closed_everything_wakes_the_member_or_says_so, .on = ANY_LATCH,
     .with = EVERY_BUS, EACH(usurpers))
{
	struct peer child, sleeper = sleeping_peer("a", RELOAD | QUIT);
	int *result = shared_memory(sizeof *result);

	OK(nudge_send(bus, sleeper.id, RELOAD));
	await_asleep(&sleeper);
	if (spawn(&child)) {
		ready(NULL);
		close_everything();
		*result = nudge_send(bus, sleeper.id, QUIT);
		expect_no_harm();
	}
	await_exit(&child);
	if (*result) {
		EXPECT_EQ(*result, -EBADF);
		nudge_send(bus, sleeper.id, CANCEL); /* it may have woken since, and gone */
	}
	await_exit(&sleeper);
}

/* The second FIFO that the sender opens then gets the number of the first. */
TEST(closing_only_the_cached_fifos_does_not_send_a_wake_up_to_the_wrong_member, .with = NAMED)
{
	const struct nudge_member_options *fifo = MEMBER_OPTIONS(.latch = NUDGE_LATCH_FIFO);
	struct nudge_member *first = join_as(fifo), *second = join_as(fifo);
	int fd = pollable_fd(first);

	pollable_fd(second);

	int cached = dup(fd);

	OK(close(cached));
	OK(nudge_send(bus, nudge_self(first), RELOAD));
	EXPECT_EQ(nudge_take(first), RELOAD);
	OK(close(cached));
	OK(nudge_send(bus, nudge_self(second), RELOAD));
	EXPECT(!readable(fd));
	OK(nudge_send(bus, nudge_self(first), RELOAD));
	EXPECT(readable(fd));
}

TEST(closing_a_handle_spares_the_fd_that_took_the_number_of_its_cached_fifo, .with = NAMED)
{
	const struct nudge_member_options *fifo = MEMBER_OPTIONS(.latch = NUDGE_LATCH_FIFO);
	struct nudge_member *first = join_as(fifo);
	int fd = pollable_fd(first);
	struct nudge_bus *other;

	OK(nudge_bus_open("bus", NULL, &other));

	int cached = dup(fd);

	OK(close(cached));
	OK(nudge_send(other, nudge_self(first), RELOAD));
	OK(close(cached));

	struct nudge_member *second = join_as(fifo);

	EXPECT(fcntl(cached, F_GETFD) >= 0); /* the join has used the number */
	nudge_bus_close(other);
	EXPECT(fcntl(cached, F_GETFD) >= 0);
	fd = pollable_fd(second);
	OK(nudge_send(bus, nudge_self(second), RELOAD));
	EXPECT(readable(fd));
}

static void skip_if_libkqueue_has_fds(void)
{
	if (ON_LIBKQUEUE && (latch->kind == NUDGE_LATCH_KQUEUE || latch->offers & WITH_SET))
		skip("libkqueue uses fds of its own without checking them");
}

/* A latch that needs no fd goes on working. */
static void wait_after_closing(bool in_a_set)
{
	struct peer host;

	if (spawn(&host)) {
		struct nudge_member *me = listening(join_latched(), "a");
		struct nudge_waitset *set = in_a_set ? new_waitset(me) : NULL;
		struct nudge_event event;
		uint64_t reasons;
		int result;

		nudge_fd(me);
		ready(me);
		close_everything();
		EXPECT_EQ(nudge_fd(me), latch->offers & WITH_FD ? -EBADF : -ENOTSUP);
		nudge_take(me);
		EXPECT_THAT(nudge_receive(me, &(struct nudge_message){0}), <=, 0);
		if (set)
			result = nudge_waitset_wait(set, MS, &reasons, &event, 1);
		else
			result = nudge_wait(me, MS, &reasons);
		EXPECT_EQ(result, set || latch->offers & WITH_FD ? -EBADF : -ETIMEDOUT);
		expect_no_harm();
	}
	await_exit(&host);
}

TEST(a_member_that_closed_everything_is_told_when_it_waits, .on = ANY_LATCH, .with = EVERY_BUS,
     EACH(usurpers))
{
	if (latch->offers & WITH_FD) /* which is a kqueue there */
		skip_if_libkqueue_has_fds();
	wait_after_closing(false);
}

TEST(a_wait_set_whose_fds_were_closed_says_so, .on = WITH_SET, .with = EVERY_BUS, EACH(usurpers))
{
	skip_if_libkqueue_has_fds();
	wait_after_closing(true);
}

TEST(a_member_that_closed_everything_is_either_kept_or_told, .with = EVERY_BUS, EACH(usurpers))
{
	struct peer host;
	int *reaped = shared_memory(sizeof *reaped);

	if (spawn(&host)) {
		struct nudge_member *me = listening(join(), "a");

		ready(me);
		close_everything();
		reach(1);
		await_step(2);
		EXPECT_EQ(nudge_receive(me, &(struct nudge_message){0}), *reaped ? -EIDRM : 1);
		expect_no_harm();
	}
	await_step(1);
	*reaped = nudge_reap(bus, 0);
	OK(say(join(), "a", "text"));
	reach(2);
	await_exit(&host);
}

#ifdef __linux__
TEST(a_wait_set_does_not_change_an_epoll_set_that_took_its_number)
{
	struct peer host;

	if (spawn(&host)) {
		struct nudge_waitset *set = new_waitset(join());
		struct epoll_event event;

		ready(NULL);
		if (ON_LIBKQUEUE)
			skip("libkqueue uses fds of its own without checking them");

		int theirs = fcntl(epoll_create1(0), F_DUPFD, ALL_FDS);
		int writable = fcntl(eventfd(0, 0), F_DUPFD, ALL_FDS);

		for (int fd = 3; fd < ALL_FDS; fd++)
			EXPECT_EQ(dup2(theirs, fd), fd);
		EXPECT_EQ(nudge_waitset_add(set, writable, NUDGE_WRITABLE, NULL), -EBADF);
		EXPECT_EQ(epoll_wait(theirs, &event, 1, 0), 0);
		finish();
	}
	await_exit(&host);
}

TEST(a_refusal_does_not_set_a_timer_that_took_the_number_of_ours, .on = WITH_FD, SMALL_BUS)
{
	struct peer host;

	if (spawn(&host)) {
		struct nudge_member *me = join_latched();
		struct itimerspec setting;

		ready(NULL);
		if (USE_KQUEUE)
			skip("a kqueue's timer has no fd");
		listening(join(), "a");
		pollable_fd(me);

		int theirs = fcntl(timerfd_create(CLOCK_MONOTONIC, 0), F_DUPFD, ALL_FDS), ours = 0;

		for (int fd = 3; fd < ALL_FDS; fd++)
			if (timerfd_gettime(fd, &setting) == 0)
				ours = dup2(theirs, fd);
		EXPECT(ours);
		publish_until_refused(me, "a");
		OK(timerfd_gettime(theirs, &setting));
		EXPECT_EQ(setting.it_value.tv_sec + setting.it_value.tv_nsec, 0);
		leave(me);
		OK(timerfd_gettime(ours, &setting));
		finish();
	}
	await_exit(&host);
}
#endif
