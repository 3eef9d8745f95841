/*
 * scenarios_reasons.c: send against sleep. The taker goes on until it has seen each sender's last
 * write, so a lost wake-up and a write that it missed both leave it waiting for ever.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "kernel.h"
#include "stage.h"

#define ROUNDS 2

static int senders_done;

static void set_up(void)
{
	stage_open((struct nudge_bus_options){0});
	join(0, 0);
}

static void set_up_polled(void)
{
	stage_open((struct nudge_bus_options){.flags = NUDGE_BUS_PIPES});
	CHECK(nudge_fd(join(0, 0)) >= 0);
	senders_done = 0;
}

static void send(int self)
{
	for (int round = 1; round <= ROUNDS; round++) {
		app_store(self, round);
		CHECK(nudge_send(bus, nudge_self(members[0]), RELOAD) == 0);
	}
	senders_done++;
}

static void broadcast(int self)
{
	for (int round = 1; round <= ROUNDS; round++) {
		app_store(self, round);
		CHECK(nudge_broadcast(bus, RELOAD) == 0);
	}
	senders_done++;
}

static bool has_seen_all(void)
{
	return app_load(1) == ROUNDS && app_load(2) == ROUNDS;
}

static void sleep_and_take(int self)
{
	uint64_t reasons;

	do {
		CHECK(nudge_wait(members[self], NUDGE_FOREVER, &reasons) == 0);
		CHECK(reasons == RELOAD);
	} while (!has_seen_all());
}

static void poll_and_take(int self)
{
	struct pollfd latch = {.fd = nudge_fd(members[self]), .events = POLLIN};

	do {
		while (poll(&latch, 1, 0) == 0) {
			CHECK(senders_done < 2);
			checker_yield();
		}
	} while (nudge_take(members[self]) != RELOAD || !has_seen_all());
}

/* == An edge-triggered host, which reads one message a turn == */

static int edges;

static void set_up_edges(void)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLET};

	set_up_polled();
	CHECK(nudge_subscribe(members[0], "a", 0, NULL) == 0);
	join(2, 0);
	edges = epoll_create1(0);
	CHECK(epoll_ctl(edges, EPOLL_CTL_ADD, nudge_fd(members[0]), &event) == 0);
}

static void tear_down_edges(void)
{
	close(edges);
	stage_close();
}

static void publish(int self)
{
	for (int round = 1; round <= ROUNDS; round++)
		CHECK(nudge_publish(members[self], "a", "", 0) == 0);
	senders_done++;
}

static void take_at_each_edge(int self)
{
	struct nudge_message message;
	struct epoll_event event;
	uint64_t seen = 0;

	for (int received = 0; received < ROUNDS || seen < ROUNDS;) {
		while (epoll_wait(edges, &event, 1, 0) == 0) {
			CHECK(senders_done < 2);
			checker_yield();
		}
		if (nudge_take(members[self]) & RELOAD)
			seen = app_load(1);
		received += nudge_receive(members[self], &message);
	}
}

/* == A barrier that is acknowledged just after its starter was reminded == */

static uint64_t barrier;

static void set_up_barrier(void)
{
	set_up();
	join(1, 0);
	CHECK(nudge_barrier_start(members[0], 0, &barrier) == 0);
}

/* There is one reminder. Taking it ends the request for NUDGE_ACKED, which the test must renew. */
static void test_when_told(int self)
{
	uint64_t reasons;

	for (int tests = 1; nudge_barrier_test(members[self], barrier, NULL, 0); tests++) {
		if (tests == 1)
			kernel_skip_to_reminder();
		CHECK(nudge_wait(members[self], NUDGE_FOREVER, &reasons) == 0);
		CHECK(reasons == NUDGE_ACKED);
		cue();
	}
}

static void acknowledge_after_reminder(int self)
{
	CHECK(nudge_take(members[self]) == NUDGE_BARRIER);
	await_cues(1);
	CHECK(nudge_barrier_ack(members[self], barrier) == 0);
}

const struct scenario reason_scenarios[] = {
	{"send", 5000, set_up, {sleep_and_take, send, broadcast}, stage_close},
	{"send-polled", 3000, set_up_polled, {poll_and_take, send, broadcast}, stage_close},
	{"edges", 3000, set_up_edges, {take_at_each_edge, send, publish}, tear_down_edges},
	{"reminder",
         3000,
         set_up_barrier,
         {test_when_told, acknowledge_after_reminder},
         stage_close},
	{0},
};
