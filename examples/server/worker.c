/*
 * worker.c: one loop over one wait set, which has the sockets, the bus and the supervisor's death.
 * Each turn reads from the clients, then from the bus, then writes.
 */
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "client/connection.h"
#include "process/sockets.h"

enum {
	EVENTS = 512,
	ARRIVALS = 64
};

/* Only while there is a deadline, or a commit that a dead member may be holding up. */
#define TICK (100 * MILLISECOND)

struct worker {
	const struct server *server;
	struct host host;
	struct connections connections;
	int channel; /* or -1 */
	int64_t next_tick;
	bool orphaned;
};

static void take_arrivals(struct worker *worker)
{
	struct post *post = worker->host.post;
	unsigned taken = 0;

	for (; taken < ARRIVALS; taken++) {
		int fd = receive_fd(worker->channel);

		if (fd >= 0) {
			connections_add(&worker->connections, fd);
		} else if (errno == EMFILE) {
			log_event("refusing a client: " OUT_OF_FILES);
			post->sockets--;
		} else {
			worker->orphaned |= errno == EPIPE;
			break;
		}
	}
	post->taken += taken;
	nudge_send(worker->server->bus, worker->server->supervisor, REASON_TAKEN);
}

static bool ticking(const struct worker *worker)
{
	return worker->connections.timed.first || worker->connections.waiting.first;
}

static bool tick_due(struct worker *worker)
{
	if (!ticking(worker) || now() < worker->next_tick)
		return false;
	worker->next_tick = now() + TICK;
	return true;
}

static int turn(struct worker *worker)
{
	struct connections *connections = &worker->connections;
	struct nudge_event events[EVENTS];
	uint64_t reasons = 0;
	int count = nudge_waitset_wait(connections->set, ticking(worker) ? TICK : NUDGE_FOREVER,
	                               &reasons, events, EVENTS);

	if (count < 0 && count != -ETIMEDOUT)
		return count;

	bool tick = tick_due(worker);

	/* Before any new query, so that commits which have waited get the room first. */
	if (tick || reasons & (NUDGE_ROOM | REASON_CANCEL))
		connections_retry(connections);
	for (int i = 0; i < count; i++) {
		if (events[i].fd == worker->server->lifeline)
			worker->orphaned = true;
		else if (events[i].data)
			connection_event(events[i].data, events[i].events);
		else
			take_arrivals(worker);
	}

	/* A barrier covers the messages that came before it. */
	struct hub *hub = &worker->host.hub;
	int result = reasons & NUDGE_BARRIER ? hub_catch_up(hub) : hub_receive(hub);

	if (tick)
		connections_expire(connections);
	connections_flush(connections);
	if (result == 0 && reasons & NUDGE_BARRIER)
		result = nudge_barrier_ack(hub->me, nudge_barrier_due(hub->me));
	return result;
}

static bool has_work(const struct worker *worker)
{
	return (worker->channel >= 0 || worker->connections.all.first) && !worker->orphaned &&
	       !worker->server->roster->stopping && !told_to_stop();
}

/* Log why the worker ends, unless it was asked to, and prepare its last words to its clients. */
static void explain_exit(struct worker *worker, int result)
{
	struct error *error = &worker->host.error;

	if (result < 0) {
		log_event("cannot go on with the bus: %s", nudge_strerror(result));
		error_set(error, SYSTEM_ERROR,
		          "terminating connection because notifications may have been missed: %s",
		          nudge_strerror(result));
	} else if (worker->orphaned) {
		log_event("exiting because the supervisor is gone");
		error_set(error, SHUTDOWN,
		          "terminating connection due to unexpected supervisor exit");
	} else {
		error_set(error, SHUTDOWN, "terminating connection due to administrator command");
	}
}

static int serve(struct worker *worker, int fd)
{
	const struct server *server = worker->server;
	int result =
		nudge_waitset_add(worker->connections.set, server->lifeline, NUDGE_READABLE, NULL);

	if (server->config->workers == 0)
		connections_add(&worker->connections, fd);
	else if (result == 0)
		result = nudge_waitset_add(worker->connections.set, worker->channel = fd,
		                           NUDGE_READABLE, NULL);

	/* The supervisor sets `stopping` and then reads this, so one of us sees the other. */
	worker->host.post->member = nudge_self(worker->host.hub.me);
	if (server->config->workers > 0)
		nudge_send(server->bus, server->supervisor, REASON_WORKERS);

	while (result == 0 && has_work(worker))
		result = turn(worker);
	if (result == 0)
		result = hub_catch_up(&worker->host.hub);
	explain_exit(worker, result);
	connections_close_all(&worker->connections);
	return result;
}

int worker_run(const struct server *server, struct post *post, int fd)
{
	struct membership membership;
	int result = membership_begin(&membership, server, WORKER);

	if (result < 0) {
		if (server->config->workers == 0)
			turn_away(fd, nudge_strerror(result));
		return EXIT_FAILURE;
	}

	struct worker worker = {
		.server = server,
		.host = {.config = server->config,
	                 .roster = server->roster,
	                 .post = post,
	                 .hub = {.bus = server->bus,
	                         .me = membership.me,
	                         .max_backlog = server->config->max_backlog}},
		.connections = {.host = &worker.host, .set = membership.set},
		.channel = -1,
	};

	result = serve(&worker, fd);
	host_free(&worker.host);
	membership_end(&membership);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
