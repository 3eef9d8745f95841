/* standard_fds.c: a host that has closed its standard input, output or error. */
#include "support/api.h"

#define WARNING "a warning"

static const struct {
	const char *name;
	int first, last;
} closings[] = {{"all", 0, 2}, {"input", 0, 0}, {"error", 2, 2}};

static void expect_still_closed(void)
{
	for (int fd = closings[row].first; fd <= closings[row].last; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			FAIL("the library holds fd %d", fd);
}

/* Makes, joins and uses a bus, while a sleeper that it must wake and watch is its child. */
TEST(the_library_never_keeps_a_standard_fd, .on = ANY_LATCH, .with = EVERY_BUS, EACH(closings))
{
	struct peer host;

	remove_bus();
	if (spawn(&host)) {
		ready(NULL);
		for (int fd = closings[row].first; fd <= closings[row].last; fd++)
			OK(close(fd));
		OK(make_bus(NULL));
		expect_still_closed();

		struct peer sleeper = sleeping_peer("a", QUIT);
		struct nudge_member *me = listening(join_latched(), "a");

		if (!ON_LIBKQUEUE)
			nudge_fd(me);
		OK(say(me, "a", "text"));
		if (has_waitset() && !ON_LIBKQUEUE) /* which opens fds that it does not tell of */
			OK(nudge_waitset_watch(new_waitset(me), sleeper.id, NULL));
		OK(nudge_reap(bus, 0));
		if (latch->kind != NUDGE_LATCH_KQUEUE || !ON_LIBKQUEUE)
			expect_still_closed();
		if (latch->offers & WITH_FD)
			EXPECT_THAT(nudge_fd(me), >, STDERR_FILENO);
		OK(nudge_send(bus, sleeper.id, QUIT));
		await_exit(&sleeper);
		finish();
	}
	await_exit(&host);
}

TEST(a_warning_or_a_late_redirection_does_no_harm, .on = WITH_NO_SIGNAL, .with = EVERY_BUS)
{
	struct peer host;

	remove_bus();
	if (spawn(&host)) {
		struct nudge_bus *again = NULL;

		ready(NULL);
		OK(close(0) | close(1) | close(2));
		OK(make_bus(NULL));

		struct peer sleeper = sleeping_peer("a", NUDGE_CHANNEL);

		for (int fd = 0; fd <= 2; fd++)
			EXPECT_EQ(write(fd, WARNING, sizeof WARNING), -1);

		int null = open("/dev/null", O_RDWR);

		for (int fd = 0; fd <= 2; fd++)
			EXPECT_EQ(dup2(null, fd), fd);
		OK(nudge_reap(bus, 0));
		OK(say(join_latched(), "a", "text"));
		await_exit(&sleeper);
		if (bus_sort == NAMED)
			OK(nudge_bus_open("bus", NULL, &again));
		finish();
	}
	await_exit(&host);
}

static void *warn_for_ever(void *unused)
{
	for (;;)
		if (write(2, WARNING, sizeof WARNING) > 0)
			FAIL("a warning went into a file of the library's");
	return unused;
}

/* Moving an fd after it is opened leaves a moment in which it is 2. This can only sample those. */
TEST(another_threads_warnings_never_land_in_a_bus_that_is_being_opened, .with = NAMED)
{
	struct peer host;

	if (UNDER_TSAN)
		skip("ThreadSanitizer reports the host's race for the fd, which is the point here");
	if (spawn(&host)) {
		ready(NULL);
		replace_bus(NULL);
		OK(close(1) | close(2));
		start_thread_with(warn_for_ever, NULL);
		for (int i = 0; i < 500; i++) {
			open_bus("bus", NULL);
			join();
		}
		finish();
	}
	await_exit(&host);
}

TEST(attaching_takes_no_standard_fd, .on = WITH_FD)
{
	struct peer host;
	size_t size;
	void *memory = place_bus(BUS_OPTIONS(.members = 4, .flags = latch->bus_flags), &size);

	if (spawn(&host)) {
		OK(close(0) | close(1) | close(2));
		OK(nudge_bus_attach(memory, size, bus, &bus));
		expect_still_closed();
		finish();
	}
	await_exit(&host);
}
