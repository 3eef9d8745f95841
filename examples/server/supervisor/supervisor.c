/*
 * supervisor.c: the supervisor's loop, from opening the bus to the end of the last worker. It waits
 * for new clients and for reasons from its workers, and never handles a query or a notification.
 */
#include "supervisor/supervisor.h"

#include <errno.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "supervisor/bus.h"
#include "supervisor/pool.h"
#include "supervisor/service.h"

enum {
	ACCEPTS_PER_TURN = 64
};

#define RETRY_INTERVAL (20 * MILLISECOND) /* while a worker is missing or a client waits */
#define CHECK_INTERVAL SECOND /* of a named bus, for dead publishers and for its removal */
#define TIME_TO_EXIT SECOND   /* for a worker whose clients' time is up, before it is killed */

struct supervisor {
	struct server server;
	struct gate gate;
	struct membership membership;
	struct acceptor acceptor;
	struct scrapers scrapers;
	struct pool pool;
	bool announced; /* that it is ready; before that, a worker's failure stops the server */
	bool failed;
	int64_t next_check;     /* for a bus that has replaced ours */
	uint64_t last_position; /* of our bus, when it was last known to be in place */
};

static void check_bus(struct supervisor *s, int result)
{
	if (result >= 0 || result == -ETIMEDOUT)
		return;
	if (!s->failed)
		log_line("cannot go on with the bus: %s", nudge_strerror(result));
	s->failed = true;
}

/* Wait, and act on all but new clients. Returns how many @events tell of those. */
static int wait_and_act(struct supervisor *s, int64_t timeout,
                        struct nudge_event events[LISTENING_SOCKETS])
{
	uint64_t reasons = 0;
	int count =
		nudge_waitset_wait(s->membership.set, timeout, &reasons, events, LISTENING_SOCKETS);
	int clients = 0;

	check_bus(s, count);
	scrapers_resume(&s->scrapers);
	for (int i = 0; i < count; i++) {
		if (events[i].data)
			scrapers_event(&s->scrapers, &events[i], &s->server);
		else
			events[clients++] = events[i];
	}
	if (reasons & REASON_WORKERS && pool_reap(&s->pool) && !s->announced && !told_to_stop())
		s->failed = true;
	if (reasons & REASON_WORKERS)
		pool_release(&s->pool);
	if (reasons & REASON_TAKEN)
		pool_close_taken(&s->pool);
	if (reasons & NUDGE_BARRIER)
		nudge_barrier_ack(s->membership.me, nudge_barrier_due(s->membership.me));
	return clients;
}

/*
 * We subscribe to nothing, but receiving also finds a program that died with a batch prepared.
 * On a quiet bus nobody else would, and its channels' listeners would not hear of the gap.
 */
static void check_for_dead_publishers(struct supervisor *s)
{
	struct nudge_message message;

	check_bus(s, nudge_receive(s->membership.me, &message));
}

/* Returns false if the acceptor cannot take a client that waits. */
static bool accept_some(struct supervisor *s, int listening_fd)
{
	for (int i = 0; i < ACCEPTS_PER_TURN && !pool_is_congested(&s->pool); i++) {
		int fd = acceptor_take(&s->acceptor, listening_fd);

		if (fd < 0)
			return fd == NO_CLIENT;
		pool_place(&s->pool, fd);
	}
	return true;
}

static int64_t longest_wait(const struct supervisor *s)
{
	const struct config *config = s->server.config;

	if (s->acceptor.paused || s->scrapers.paused || pool_needs_ticks(&s->pool))
		return RETRY_INTERVAL;
	return config->bus ? CHECK_INTERVAL : NUDGE_FOREVER;
}

static void turn(struct supervisor *s)
{
	struct nudge_event events[LISTENING_SOCKETS];
	bool can_accept = true;

	if (!pool_fill(&s->pool) && !s->announced)
		s->failed = true;
	if (!s->announced && pool_ready(&s->pool)) {
		acceptor_announce(&s->acceptor);
		service_ready();
		s->announced = true;
	}

	int count = wait_and_act(s, longest_wait(s), events);

	if (s->server.config->bus)
		check_for_dead_publishers(s);
	if (s->announced && told_to_reload()) {
		service_reloading();
		gate_reload(&s->gate);
		service_ready();
	}
	pool_retry(&s->pool);
	for (int i = 0; i < count; i++)
		can_accept &= accept_some(s, events[i].fd);
	acceptor_set_paused(&s->acceptor, !can_accept || pool_is_congested(&s->pool));
}

static void stop_workers(struct supervisor *s)
{
	struct nudge_event events[LISTENING_SOCKETS];
	int64_t deadline = now() + time_to_close(&s->server, false) + TIME_TO_EXIT;

	acceptor_set_paused(&s->acceptor, true);
	pool_ask_to_stop(&s->pool);
	pool_release(&s->pool);
	for (int64_t left; s->pool.living > 0 && (left = deadline - now()) > 0;) {
		/* A bus that has failed will not tell us of a worker's end. */
		if (s->failed) {
			sleep_for(RETRY_INTERVAL);
			pool_reap(&s->pool);
			pool_release(&s->pool);
		} else {
			wait_and_act(s, left, events);
		}
	}
	pool_kill(&s->pool);
}

static bool join_bus(struct supervisor *s)
{
	if (membership_begin(&s->membership, &s->server, SUPERVISOR) < 0)
		return false;
	s->server.supervisor = nudge_self(s->membership.me);
	return acceptor_watch(&s->acceptor, s->membership.set) &&
	       scrapers_watch(&s->scrapers, s->membership.set);
}

static uint64_t position_of(const struct nudge_bus *bus)
{
	struct nudge_stats stats = {.size = sizeof stats};

	nudge_stats_read(bus, &stats);
	return stats.position;
}

/* Those who came to the new bus before us have not heard what we sent to the old one since. */
static void publish_gaps(struct supervisor *s)
{
	const struct databases *databases = &s->server.roster->databases;
	int result = 0;

	for (unsigned i = 0; i < MAX_DATABASES && result == 0; i++) {
		const char *prefix = databases_at(databases, i);

		if (prefix)
			result = nudge_publish_gap(s->membership.me, prefix, NUDGE_PREFIX, SECOND);
	}
	if (result < 0 || databases->count > MAX_DATABASES)
		log_line("cannot publish a gap for every database on the new bus: %s",
		         result < 0 ? nudge_strerror(result) : "there are too many");
}

/* New workers start on the new bus, and new clients wait for them. False if it cannot be joined. */
static bool move_to(struct supervisor *s, struct nudge_bus *bus)
{
	struct roster *roster = s->server.roster;

	log_line("the bus %s was replaced: disconnecting every client", s->server.config->bus);
	roster->moving = true;
	stop_workers(s);
	roster->moving = roster->stopping = false;

	bool missed = position_of(s->server.bus) != s->last_position;

	membership_end(&s->membership);
	nudge_bus_close(s->server.bus);
	s->server.bus = bus;
	if (!join_bus(s))
		return false;
	if (missed)
		publish_gaps(s);
	s->last_position = position_of(bus);
	roster->events[BUS_REPLACED]++;
	log_line("moved to the new bus");
	return true;
}

/* Returns false if it has left one bus and cannot join the other. */
static bool follow_bus(struct supervisor *s)
{
	if (!s->server.config->bus || now() < s->next_check)
		return true;
	s->next_check = now() + CHECK_INTERVAL / 2;

	uint64_t position = position_of(s->server.bus);

	if (nudge_bus_stale(s->server.bus) <= 0) {
		s->last_position = position;
		return true;
	}

	struct nudge_bus *bus = open_replacement(&s->server);

	return !bus || move_to(s, bus);
}

/* Join the bus and run on it, until told to stop. Returns false having logged why. */
static bool run(struct supervisor *s)
{
	if (!open_bus(&s->server) || !join_bus(s))
		return false;
	while (!told_to_stop() && !s->failed) {
		turn(s);
		if (!told_to_stop() && !s->failed && !follow_bus(s))
			return false;
	}
	log_line("stopping");
	service_stopping();
	stop_workers(s);
	log_line("stopped");
	return !s->failed;
}

int supervise(const struct config *config)
{
	struct supervisor s = {.server = {.config = config, .gate = &s.gate}};
	bool ok = false;

	/* A signal that comes while we start is kept until we have joined the bus. */
	block_signals(true);
	scrapers_init(&s.scrapers);
	if (pool_open(&s.pool, &s.server, &s.membership, &s.acceptor, &s.scrapers)) {
		ok = acceptor_open(&s.acceptor, config) && scrapers_open(&s.scrapers, config) &&
		     gate_open(&s.gate, config) && run(&s);
		acceptor_unlink(&s.acceptor);
		membership_end(&s.membership);
		acceptor_close(&s.acceptor);
		scrapers_close(&s.scrapers);
	}
	pool_close(&s.pool);
	gate_close(&s.gate);
	nudge_bus_close(s.server.bus);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
