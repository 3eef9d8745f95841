/*
 * worker.c: how the server waits. A worker is one loop over one wait set, which reports its
 * clients' sockets, its reasons and messages from the bus, and the death of the supervisor. Each
 * turn of the loop reads from the clients, then receives from the bus, then writes to the clients.
 */
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/admission.h"
#include "common/clock.h"
#include "common/fds.h"
#include "common/log.h"
#include "process/membership.h"
#include "process/pass_fd.h"
#include "process/refuse.h"

enum {
	TURN_EVENTS = 512,
	TURN_NEW_CLIENTS = 64,
};

/*
 * How often a worker wakes by itself while a connection has a deadline or waits. NUDGE_ROOM is not
 * enough for a commit: if the member that holds it up dies, only another attempt finds out.
 */
#define TICK (100 * MILLISECOND)
/* No event says that a client has acknowledged its last bytes. */
#define CLOSING_TICK (20 * MILLISECOND)

struct worker {
	const struct server *server;
	struct worker_state state;
	struct connections connections;
	int handover; /* the socket over which clients come, or -1 if it serves only one */
	int spare_fd; /* closed when files run out, to make room for a client who is then refused */
	bool full;    /* it has no file for another client, so they wait in the handover */
	int64_t next_tick;
	bool orphaned; /* the supervisor is gone */
};

static void set_full(struct worker *worker, bool full)
{
	worker->full = full;
	nudge_waitset_change(worker->connections.set, worker->handover, full ? 0 : NUDGE_READABLE,
	                     NULL);
}

/* An fd that arrives while no file is free is lost, so make sure of one before receiving it. */
static bool make_room_for_client(struct worker *worker)
{
	if (worker->spare_fd < 0)
		worker->spare_fd = dup(STDIN_FILENO);
	if (has_free_file())
		return true;
	close_fd(&worker->spare_fd);
	set_full(worker, !has_free_file());
	return !worker->full;
}

static void take_new_clients(struct worker *worker)
{
	struct worker_record *record = worker->state.record;
	unsigned taken = 0;

	for (; taken < TURN_NEW_CLIENTS && make_room_for_client(worker); taken++) {
		int fd = receive_fd(worker->handover);

		if (fd >= 0) {
			admit_client(&worker->connections, fd);
		} else if (errno == EMFILE) {
			log_line("refusing a client: " OUT_OF_FILES);
			record->sockets--;
		} else {
			worker->orphaned |= errno == EPIPE;
			break;
		}
	}
	/* The supervisor can now close its copies of these sockets. */
	record->taken += taken;
	if (taken > 0)
		record->stalled = false;
	nudge_send(worker->server->bus, worker->server->supervisor, REASON_TAKEN);
}

static bool tick_due(struct worker *worker)
{
	if (!connections_need_ticks(&worker->connections) || now() < worker->next_tick)
		return false;
	worker->next_tick = now() + TICK;
	return true;
}

/* Only we write to @total, so this needs no atomic addition. */
static void move_count(uint64_t *count, _Atomic uint64_t *total)
{
	*count += atomic_load_explicit(total, memory_order_relaxed);
	atomic_store_explicit(total, *count, memory_order_relaxed);
	*count = 0;
}

/* Returns 0, or a negative errno if the bus cannot be used any more. */
static int turn(struct worker *worker)
{
	struct connections *connections = &worker->connections;
	struct hub *hub = &worker->state.hub;
	struct nudge_event events[TURN_EVENTS];
	uint64_t reasons = 0;
	int64_t timeout =
		worker->full || connections_need_ticks(connections) ? TICK : NUDGE_FOREVER;
	int count = nudge_waitset_wait(connections->set, timeout, &reasons, events, TURN_EVENTS);

	if (count < 0 && count != -ETIMEDOUT)
		return count;
	/* If we were stopped for long, the other workers' listeners may be gone already. */
	if (worker->server->roster->stopping)
		return 0;

	bool tick = tick_due(worker);

	/* The supervisor gives new clients to the other workers until we answer. */
	if (reasons & REASON_STALLED && !worker->full)
		worker->state.record->stalled = false;
	/* Commits that have waited are tried before any new query, so they get the room first. */
	if (tick || reasons & (NUDGE_ROOM | REASON_CANCEL))
		connections_retry(connections);
	for (int i = 0; i < count; i++) {
		if (events[i].fd == worker->server->supervisor_pipe)
			worker->orphaned = true;
		else if (events[i].fd == worker->handover)
			take_new_clients(worker);
		else
			connection_event(events[i].data, events[i].events);
	}

	/* Acknowledging a barrier says that we have read all that was published before it. */
	bool barrier = reasons & NUDGE_BARRIER;
	int result = barrier ? hub_catch_up(hub) : hub_receive(hub);

	move_count(&hub->notified, &worker->state.record->notified);
	move_count(&hub->delivered, &worker->state.record->delivered);
	if (tick)
		connections_expire(connections);
	connections_flush(connections);
	if (worker->full && has_free_file()) {
		set_full(worker, false);
		worker->state.record->stalled = false;
	}
	if (result == 0 && barrier)
		result = nudge_barrier_ack(hub->me, nudge_barrier_due(hub->me));
	return result;
}

static bool should_go_on(struct worker *worker)
{
	if (worker->orphaned || worker->server->roster->stopping || told_to_stop())
		return false;
	return worker->handover >= 0 || connections_exist(&worker->connections);
}

/*
 * What another worker commits must reach our listeners too. So at a stop, every worker first goes
 * quiet, and none closes a listener before the supervisor says that all have.
 */
static int wait_for_other_workers(struct worker *worker, int64_t deadline)
{
	struct worker_record *record = worker->state.record;
	struct hub *hub = &worker->state.hub;
	int result = 0;

	record->stage = QUIET;
	nudge_send(hub->bus, worker->server->supervisor, REASON_WORKERS);
	for (int64_t left; result == 0 && hub->channels.count > 0 && record->stage == QUIET &&
	                   (left = deadline - now()) > 0;) {
		uint64_t reasons;

		result = nudge_wait(hub->me, left, &reasons);
		if (result == 0 || result == -ETIMEDOUT)
			result = hub_receive(hub);
		connections_flush(&worker->connections);
	}
	return result;
}

/* Log why the worker ends, unless it was asked to, and set the @error that its clients get. */
static void explain_exit(const struct worker *worker, int result, struct error *error)
{
	if (result < 0) {
		log_line("cannot go on with the bus: %s", nudge_strerror(result));
		error_set(error, SYSTEM_ERROR,
		          "terminating connection because notifications may have been missed: %s",
		          nudge_strerror(result));
	} else if (worker->orphaned) {
		log_line("exiting because the supervisor is gone");
		error_set(error, SHUTDOWN,
		          "terminating connection due to unexpected supervisor exit");
	} else if (worker->server->roster->moving) {
		error_set(error, SYSTEM_ERROR,
		          "terminating connection because of a gap: the bus was replaced, and "
		          "notifications may have been missed");
	} else {
		error_set(error, SHUTDOWN, "terminating connection due to administrator command");
	}
}

static void close_connections(struct worker *worker, const struct error *why, int64_t deadline)
{
	struct connections *connections = &worker->connections;

	nudge_waitset_remove(connections->set, worker->server->supervisor_pipe);
	if (worker->handover >= 0)
		nudge_waitset_remove(connections->set, worker->handover);
	connections_see_off(connections, why, deadline);
	while (connections_exist(connections)) {
		struct nudge_event event;
		uint64_t reasons;
		int count = nudge_waitset_wait(connections->set, CLOSING_TICK, &reasons, &event, 1);

		/* A bus that has failed refuses to wait. */
		if (count < 0 && count != -ETIMEDOUT)
			sleep_for(CLOSING_TICK);
		hub_discard(&worker->state.hub);
		connections_see_off(connections, why, deadline);
	}
}

/* Before they are disconnected, the clients get all that was committed. */
static int finish(struct worker *worker, int result)
{
	bool fault = result < 0 || worker->orphaned;
	int64_t start = now(), timeout = time_to_close(worker->server, fault);
	struct error why;

	if (!connections_exist(&worker->connections) && !fault)
		return 0;
	if (!fault)
		result = wait_for_other_workers(worker, start + timeout / 2);
	if (result == 0)
		result = hub_catch_up(&worker->state.hub);
	explain_exit(worker, result, &why);
	close_connections(worker, &why, start + timeout);
	return result;
}

static int serve(struct worker *worker, int fd)
{
	const struct server *server = worker->server;
	struct nudge_waitset *set = worker->connections.set;
	int result = nudge_waitset_add(set, server->supervisor_pipe, NUDGE_READABLE, NULL);

	if (worker->handover < 0)
		admit_client(&worker->connections, fd);
	else if (result == 0)
		result = nudge_waitset_add(set, worker->handover, NUDGE_READABLE, NULL);

	/*
	 * We write our id and then read `stopping`; the supervisor sets `stopping` and then reads
	 * our id. So if it is stopping now, either we see that, or it sends us REASON_STOP.
	 */
	worker->state.record->member = nudge_self(worker->state.hub.me);
	worker->state.record->stalled = false;
	if (worker->handover >= 0)
		nudge_send(server->bus, server->supervisor, REASON_WORKERS);

	while (result == 0 && should_go_on(worker))
		result = turn(worker);
	return finish(worker, result);
}

int worker_run(const struct server *server, struct worker_record *record, int fd)
{
	const struct config *config = server->config;
	struct membership membership;
	int result = membership_begin(&membership, server, WORKER);

	if (result < 0) {
		if (forks_per_connection(config))
			turn_away(fd, nudge_strerror(result));
		return EXIT_FAILURE;
	}

	struct worker worker = {
		.server = server,
		.state = {.config = config, .roster = server->roster, .record = record},
		.handover = forks_per_connection(config) ? -1 : fd,
		.spare_fd = forks_per_connection(config) ? -1 : dup(STDIN_FILENO),
	};

	worker.state.gate = server->gate;
	hub_init(&worker.state.hub, server->bus, membership.me, config->max_backlog);
	connections_init(&worker.connections, &worker.state, membership.set);
	result = serve(&worker, fd);
	close_fd(&worker.spare_fd);
	worker_state_free(&worker.state);
	membership_end(&membership);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
