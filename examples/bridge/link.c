/*
 * link.c: runs the engine on a thread of its own, again after each failure, with back-off.
 * Whenever the link comes alive, both sides are told that they may have missed something.
 */
#include "link.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fds.h"
#include "common/log.h"
#include "common/random.h"

#define FIRST_PAUSE (100 * MILLISECOND)
#define LONGEST_PAUSE (5 * SECOND)
#define TIME_TO_STOP (2 * SECOND)

static struct bridge *bridge;
static pthread_t thread;
static int wake_pipe[2]; /* a byte in it ends link_wait() */
static atomic_bool stopping, stopped;

/* The rest is the link thread's own. */
static int64_t live_since; /* 0 until this run is live */
static char failure[1024];

void link_wake(void)
{
	ssize_t written = write(wake_pipe[1], "", 1);

	(void)written; /* a full pipe wakes as well */
}

int link_wait(int fd, short events, int64_t deadline)
{
	struct pollfd fds[] = {{wake_pipe[0], POLLIN, 0}, {fd, events, 0}};
	int64_t left = deadline - now();
	int left_ms = (int)((left + MILLISECOND - 1) / MILLISECOND);
	char bytes[256];

	if (left > 0 && !stopping && poll(fds, 2, left_ms) > 0 && fds[0].revents)
		while (read(wake_pipe[0], bytes, sizeof bytes) == sizeof bytes)
			continue;
	return fds[1].revents;
}

bool link_stopping(void)
{
	return stopping;
}

void link_live(const char *server)
{
	/* In this order, whatever a subscriber publishes on seeing the gap is carried. */
	queue_reset(&bridge->outbox);
	queue_push_gaps(&bridge->inbox);
	live_since = now();
	log_line("the link to %s at %s is live", bridge->config.engine->name, server);
}

bool link_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(failure, sizeof failure, format, arguments);
	va_end(arguments);
	return false;
}

/* Wait for between half and all of @pause, so that bridges do not all come back at once. */
static void back_off(int64_t pause)
{
	pause -= (int64_t)(random_number() % (pause / 2));
	for (int64_t until = now() + pause; !stopping && now() < until;)
		link_wait(-1, 0, until);
}

static void *keep_linked(void *unused)
{
	const struct engine *engine = bridge->config.engine;
	char logged[sizeof failure] = "";
	int64_t pause = FIRST_PAUSE;

	while (!stopping) {
		live_since = 0;
		engine->run(bridge);
		if (stopping)
			break;
		if (live_since)
			log_line("lost the link to %s: %s", engine->name, failure);
		else if (strcmp(failure, logged) != 0)
			log_line("no link to %s, and still trying: %s", engine->name, failure);
		snprintf(logged, sizeof logged, "%s", live_since ? "" : failure);

		/* A link that fails as soon as it is live must not start the back-off afresh. */
		if (live_since && now() - live_since >= LONGEST_PAUSE)
			pause = FIRST_PAUSE;
		back_off(pause);
		pause = pause < LONGEST_PAUSE / 2 ? pause * 2 : LONGEST_PAUSE;
	}
	if (engine->finish)
		engine->finish();
	stopped = true;
	return unused;
}

void link_start(struct bridge *owner)
{
	bridge = owner;
	if (pipe(wake_pipe) < 0)
		die(EXIT_FAILURE, "cannot make a pipe: %s", strerror(errno));
	make_nonblocking(wake_pipe[0]);
	make_nonblocking(wake_pipe[1]);

	int error = pthread_create(&thread, NULL, keep_linked, NULL);
	if (error)
		die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
}

bool link_stop(void)
{
	stopping = true;
	link_wake();
	for (int64_t until = now() + TIME_TO_STOP; !stopped && now() < until;)
		sleep_for(5 * MILLISECOND);
	return stopped && pthread_join(thread, NULL) == 0;
}
