/* SPDX-License-Identifier: MIT */
/*
 * link.c: runs the engine on a thread of its own, again after each failure, with back-off.
 * Whenever the link comes alive, both sides are told that they may have missed something.
 */
#include "bridge.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 5000
#define GRACE_MS 2000

static struct bridge *bridge;
static pthread_t thread;
static int wakes[2];
static atomic_bool stopping, stopped;

/* The rest is the link thread's own. */
static int64_t live_since; /* 0 until this run is live */
static char failure[1024];

void link_wake(void)
{
	ssize_t written = write(wakes[1], "", 1);

	(void)written; /* a full pipe wakes as well */
}

int link_wait(int fd, short events, int64_t deadline_ms)
{
	struct pollfd fds[] = {{wakes[0], POLLIN, 0}, {fd, events, 0}};
	int64_t left = deadline_ms - now_ms();
	char bytes[256];

	if (left > 0 && !stopping && poll(fds, 2, (int)left) > 0 && fds[0].revents)
		while (read(wakes[0], bytes, sizeof bytes) == sizeof bytes)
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
	live_since = now_ms();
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

/* Bridges that lost a server together should not all come back together. */
static void back_off(int pause_ms)
{
	uint32_t chance = 0;

	if (getentropy(&chance, sizeof chance) == 0)
		pause_ms -= chance % (pause_ms / 2);
	for (int64_t until = now_ms() + pause_ms; !stopping && now_ms() < until;)
		link_wait(-1, 0, until);
}

static void *keep_linked(void *unused)
{
	const struct engine *engine = bridge->config.engine;
	char logged[sizeof failure] = "";
	int pause_ms = FIRST_PAUSE_MS;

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
		if (live_since && now_ms() - live_since >= LONGEST_PAUSE_MS)
			pause_ms = FIRST_PAUSE_MS;
		back_off(pause_ms);
		pause_ms = pause_ms < LONGEST_PAUSE_MS / 2 ? pause_ms * 2 : LONGEST_PAUSE_MS;
	}
	if (engine->finish)
		engine->finish();
	stopped = true;
	return unused;
}

void link_start(struct bridge *owner)
{
	bridge = owner;
	if (pipe(wakes) < 0 || fcntl(wakes[0], F_SETFL, O_NONBLOCK) < 0 ||
	    fcntl(wakes[1], F_SETFL, O_NONBLOCK) < 0)
		die(EXIT_FAILURE, "cannot make a pipe: %s", strerror(errno));

	int error = pthread_create(&thread, NULL, keep_linked, NULL);
	if (error)
		die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
}

bool link_stop(void)
{
	stopping = true;
	link_wake();
	for (int64_t until = now_ms() + GRACE_MS; !stopped && now_ms() < until;)
		poll(NULL, 0, 5);
	return stopped && pthread_join(thread, NULL) == 0;
}
