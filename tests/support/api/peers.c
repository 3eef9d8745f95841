/* peers.c: a child tells its parent through a pipe that it is ready, and its id. */
#include "peers.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fixture.h"
#include "messages.h"
#include "support/children.h"
#include "support/fds.h"
#include "support/states.h"
#include "support/trace.h"
#include "ways.h"

#define ID_DIGITS 16 /* an id travels in hexadecimal, so that a shell can send it */

static int to_parent = -1;

static void format_id(const struct nudge_member *me, char id[static ID_DIGITS + 1])
{
	snprintf(id, ID_DIGITS + 1, "%0*" PRIx64, ID_DIGITS, me ? nudge_self(me) : 0);
}

bool spawn(struct peer *peer)
{
	char id[ID_DIGITS + 1] = {0};
	int ends[2];

	OK(pipe(ends));
	*peer = (struct peer){.pid = fork_child()};
	if (peer->pid == 0) {
		close(ends[0]);
		to_parent = ends[1];
		return true;
	}
	close(ends[1]);
	if (!read_from_pipe(ends[0], id, ID_DIGITS))
		FAIL("a child ended before it was ready");
	peer->id = strtoull(id, NULL, 16);
	close(ends[0]);
	return false;
}

void ready(const struct nudge_member *me)
{
	char id[ID_DIGITS + 1];

	format_id(me, id);
	EXPECT_EQ(write(to_parent, id, ID_DIGITS), ID_DIGITS);
	close(to_parent);
	to_parent = -1;
}

void finish(void)
{
	if (to_parent >= 0)
		ready(NULL);
	_exit(EXIT_SUCCESS);
}

void finish_when_woken(struct nudge_member *me, uint64_t reasons)
{
	ready(me);
	EXPECT_EQ(await_reasons(me), reasons);
	finish();
}

/* The new program sends the id, since exec has by then closed all that it is going to. */
void ready_in_another_program(const struct nudge_member *me)
{
	char id[ID_DIGITS + 1];

	format_id(me, id);
	EXPECT_EQ(dup2(to_parent, STDOUT_FILENO), STDOUT_FILENO);
	execl("/bin/sh", "sh", "-c", "printf %s \"$0\"; exec sleep 600", id, (char *)NULL);
	FAIL("cannot run a shell");
}

#ifdef __linux__
void ready_to_be_traced(const struct nudge_member *me)
{
	trace_me();
	ready(me);
	halt_for_tracer();
}
#endif

void await_asleep(const struct peer *peer)
{
	await_process_asleep(peer->pid);
}

void await_exit(struct peer *peer)
{
	await_success(peer->pid);
	peer->pid = 0;
}

void stop_peer(const struct peer *peer)
{
	signal_child(peer->pid, SIGSTOP);
	await_stop(peer->pid);
}

void resume_peer(const struct peer *peer)
{
	signal_child(peer->pid, SIGCONT);
}

void make_zombie(const struct peer *peer)
{
	kill_child(peer->pid);
}

pid_t kill_peer(struct peer *peer)
{
	pid_t pid = peer->pid;

	kill_child(pid);
	bury(pid);
	peer->pid = 0;
	return pid;
}

struct peer idle_peer(const char *channel)
{
	struct peer peer;

	if (spawn(&peer)) {
		ready(channel ? listening(join(), channel) : join());
		idle_until_killed();
	}
	return peer;
}

struct peer prepared_peer(const char *channel)
{
	struct peer peer;

	if (spawn(&peer)) {
		ready(with_prepared(join(), channel));
		idle_until_killed();
	}
	return peer;
}

struct peer waiting_peer(uint64_t reasons)
{
	struct peer waiter;

	if (spawn(&waiter))
		finish_when_woken(join_latched(), reasons);
	await_asleep(&waiter);
	return waiter;
}

struct peer sleeping_peer(const char *channel, uint64_t reasons)
{
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *me = listening(join_waiter(), channel);

		ready(me);
		for (uint64_t taken; reasons; reasons &= ~taken) {
			OK(wait_way->wait(me, &taken));
			discard_messages(me);
		}
		finish();
	}
	await_asleep(&peer);
	return peer;
}

/*
 * It does without spawn()'s pipe, which libkqueue would close in the child if it had the number of
 * a kqueue that was just closed.
 */
void fork_and_join(void)
{
	pid_t child = fork_child();

	if (child == 0) {
		leave(join());
		finish();
	}
	await_success(child);
}
