/*
 * pool.c: forks the workers. With --workers N they are started at once and replaced when they end,
 * and each client goes to the one that has the fewest. With --workers per-connection, one is forked
 * for each client.
 */
#include "supervisor/pool.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/fds.h"
#include "common/log.h"
#include "process/refuse.h"
#include "supervisor/handover.h"
#include "worker.h"

enum {
	/* Beyond --max-connections, to take cancel requests and to refuse clients. */
	SPARE_WORKERS = 64,
};

/* A worker that dies as soon as it starts is replaced no more often than this. */
#define RESTART_INTERVAL (200 * MILLISECOND)
/* A worker that takes none of its new clients for this long counts as stalled. */
#define TIME_TO_TAKE (250 * MILLISECOND)

/* What only the supervisor knows of a worker. */
struct child {
	pid_t pid; /* 0 while there is no worker at this index */
	struct handover handover;
	int64_t started;
	struct stranger stranger;
};

static struct worker_record *record_at(const struct pool *pool, unsigned index)
{
	return &pool->server->roster->workers[index];
}

bool pool_open(struct pool *pool, struct server *server, struct membership *membership,
               struct acceptor *acceptor, struct scrapers *scrapers)
{
	const struct config *config = server->config;
	unsigned most = forks_per_connection(config) ? config->max_connections + SPARE_WORKERS
	                                             : config->workers;
	int ends[2];

	*pool = (struct pool){
		.server = server,
		.membership = membership,
		.acceptor = acceptor,
		.scrapers = scrapers,
		.children = allocate(most * sizeof(struct child)),
		.supervisor_pipe = -1,
	};
	strangers_init(&pool->strangers);
	server->roster = roster_create(most, config->max_connections);
	if (!server->roster || pipe(ends) < 0) {
		log_line("cannot start: %s", strerror(errno));
		return false;
	}
	server->supervisor_pipe = ends[0];
	pool->supervisor_pipe = ends[1];
	return true;
}

void pool_close(struct pool *pool)
{
	close_fd(&pool->supervisor_pipe);
	for (size_t i = 0; i < pool->unplaced.size / sizeof(int); i++)
		close(((const int *)pool->unplaced.data)[i]);
	buffer_free(&pool->unplaced);
	for (unsigned i = 0; i < pool->server->config->workers; i++)
		if (pool->children[i].pid)
			handover_end(&pool->children[i].handover);
	while (pool->strangers.count > 0)
		strangers_remove(&pool->strangers, strangers_first_to_go(&pool->strangers));
	free(pool->children);
}

/* == Starting == */

static _Noreturn void become_worker(struct pool *pool, unsigned index, int fd)
{
	membership_end(pool->membership);
	acceptor_close(pool->acceptor);
	scrapers_close(pool->scrapers);
	pool_close(pool);

	int status = worker_run(pool->server, record_at(pool, index), fd);

	nudge_bus_close(pool->server->bus);
	exit(status);
}

/* The worker serves either one @client, or -1 and a @handover. Sets errno if it returns false. */
static bool fork_worker(struct pool *pool, unsigned index, int client, struct handover handover)
{
	struct worker_record *record = record_at(pool, index);

	record->member = 0;
	record->sockets = client >= 0 ? 1 : 0;
	record->taken = 0;
	record->stalled = false;
	record->stage = RUNNING;
	record->standing = LOGGING_IN;
	/* Until the child has joined the bus, its signal handlers would wake us in its place. */
	block_signals(true);

	pid_t pid = fork();

	if (pid == 0) {
		close_fd(&handover.our_end);
		become_worker(pool, index, client >= 0 ? client : handover.workers_end);
	}
	block_signals(false);
	if (pid < 0)
		return false;
	pool->children[index] = (struct child){.pid = pid, .handover = handover, .started = now()};
	pool->living++;
	return true;
}

bool pool_fill(struct pool *pool)
{
	bool ok = true;

	for (unsigned i = 0; i < pool->server->config->workers; i++) {
		struct child *child = &pool->children[i];
		struct handover handover = NO_HANDOVER;

		if (child->pid || (child->started && now() - child->started < RESTART_INTERVAL))
			continue;
		child->started = now();
		if (handover_begin(&handover) && fork_worker(pool, i, -1, handover)) {
			log_line("started worker %d", (int)child->pid);
		} else {
			log_line("cannot start a worker: %s", strerror(errno));
			handover_end(&handover);
			ok = false;
		}
	}
	return ok;
}

bool pool_ready(const struct pool *pool)
{
	for (unsigned i = 0; i < pool->server->config->workers; i++)
		if (!record_at(pool, i)->member)
			return false;
	return true;
}

/* == Placing clients == */

static bool is_responsive(const struct pool *pool, unsigned index)
{
	const struct worker_record *record = record_at(pool, index);

	return pool->children[index].pid && !record->stalled && record->stage == RUNNING;
}

/* The search starts after the last choice, so that equally busy workers take turns. */
static unsigned least_busy(const struct pool *pool)
{
	unsigned count = pool->server->config->workers, best = (pool->last_chosen + 1) % count;

	for (unsigned step = 2; step <= count; step++) {
		unsigned i = (pool->last_chosen + step) % count;

		if (is_responsive(pool, i) &&
		    (!is_responsive(pool, best) ||
		     record_at(pool, i)->sockets < record_at(pool, best)->sockets))
			best = i;
	}
	return best;
}

/* Returns false if no worker can take @fd now. One that has stalled gets it only if all have. */
static bool hand_over(struct pool *pool, int fd)
{
	unsigned count = pool->server->config->workers, best = least_busy(pool);
	bool all_stalled = !is_responsive(pool, best);

	for (unsigned step = 0; step < count; step++) {
		unsigned i = (best + step) % count;
		struct child *child = &pool->children[i];

		if (child->pid && (all_stalled || is_responsive(pool, i)) &&
		    handover_send(&child->handover, record_at(pool, i), fd)) {
			pool->last_chosen = i;
			return true;
		}
	}
	return false;
}

static void take_back_clients(struct pool *pool, unsigned index)
{
	struct handover *handover = &pool->children[index].handover;

	for (int fd; (fd = handover_take_back(handover, record_at(pool, index))) >= 0;)
		buffer_append(&pool->unplaced, &fd, sizeof fd);
}

static void relieve_if_stalled(struct pool *pool, unsigned index)
{
	static int64_t logged;
	struct child *child = &pool->children[index];
	struct worker_record *record = record_at(pool, index);

	handover_close_taken(&child->handover, record);
	if (!handover_pending(&child->handover) || now() - child->handover.since < TIME_TO_TAKE)
		return;
	if (!record->stalled) {
		log_seldom(&logged, "worker %d is not taking new clients", (int)child->pid);
		record->stalled = true;
		nudge_send(pool->server->bus, record->member, REASON_STALLED);
	}
	if (is_responsive(pool, least_busy(pool)))
		take_back_clients(pool, index);
}

static void clear_up_after(struct pool *pool, unsigned index, int status);

/* Kill the worker of the stranger who is first to go, unless that has only just logged in. */
static void evict_stranger(struct pool *pool)
{
	static int64_t logged;
	struct stranger *stranger = strangers_first_to_go(&pool->strangers);
	struct child *child = caa_container_of(stranger, struct child, stranger);
	unsigned index = child - pool->children;
	enum standing standing = LOGGING_IN;
	int status;

	strangers_remove(&pool->strangers, stranger);
	if (child->pid <= 0 ||
	    !atomic_compare_exchange_strong(&record_at(pool, index)->standing, &standing, EVICTED))
		return;
	log_seldom(&logged, "disconnecting clients: " TOO_MANY_STRANGERS);
	kill(child->pid, SIGKILL);
	if (waitpid(child->pid, &status, 0) == child->pid)
		clear_up_after(pool, index, status);
}

/* A worker that is just joining may be counted twice, but is never missed. */
static int free_slots(const struct pool *pool)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	int joining = 0;

	for (unsigned i = 0; i < pool->server->roster->worker_count; i++)
		joining += pool->children[i].pid && !record_at(pool, i)->member;
	nudge_bus_limits(pool->server->bus, &limits);
	return (int)limits.members - joining - nudge_members(pool->server->bus, NULL, 0);
}

static bool is_crowded(const struct pool *pool)
{
	unsigned strangers = pool->strangers.count;

	if (strangers == 0)
		return false;
	/* A named bus may have fewer slots than we have workers, and others need them too. */
	return strangers >= MAX_FORKED_STRANGERS ||
	       pool->living == pool->server->roster->worker_count ||
	       (pool->server->config->bus && (int)strangers > free_slots(pool));
}

/* Strangers must not take up the processes and the slots that others need. */
static void make_room(struct pool *pool)
{
	if (!is_crowded(pool))
		return;
	for (unsigned i = 0; i < pool->server->roster->worker_count; i++)
		if (pool->children[i].stranger.origin && record_at(pool, i)->standing == LOGGED_IN)
			strangers_remove(&pool->strangers, &pool->children[i].stranger);
	while (is_crowded(pool))
		evict_stranger(pool);
}

static void fork_for_client(struct pool *pool, int fd)
{
	unsigned index = 0, count = pool->server->roster->worker_count;
	struct peer peer;

	gate_identify(pool->server->gate, fd, &peer);
	make_room(pool);
	while (index < count && pool->children[index].pid)
		index++;
	if (index == count)
		turn_away(fd, "--max-connections is reached");
	else if (!fork_worker(pool, index, fd, NO_HANDOVER))
		turn_away(fd, strerror(errno));
	else if (!peer.trusted)
		strangers_add(&pool->strangers, &pool->children[index].stranger, &peer);
	close(fd);
}

void pool_place(struct pool *pool, int fd)
{
	if (forks_per_connection(pool->server->config))
		fork_for_client(pool, fd);
	else if (!hand_over(pool, fd))
		buffer_append(&pool->unplaced, &fd, sizeof fd);
}

void pool_retry(struct pool *pool)
{
	size_t placed = 0;

	if (forks_per_connection(pool->server->config))
		return;
	for (unsigned i = 0; i < pool->server->config->workers; i++)
		relieve_if_stalled(pool, i);
	while (placed < pool->unplaced.size / sizeof(int) &&
	       hand_over(pool, ((const int *)pool->unplaced.data)[placed]))
		placed++;
	if (placed > 0)
		buffer_consume(&pool->unplaced, placed * sizeof(int));
}

bool pool_needs_ticks(const struct pool *pool)
{
	for (unsigned i = 0; i < pool->server->config->workers; i++)
		if (!pool->children[i].pid || handover_pending(&pool->children[i].handover))
			return true;
	return false;
}

void pool_close_taken(struct pool *pool)
{
	for (unsigned i = 0; i < pool->server->config->workers; i++)
		handover_close_taken(&pool->children[i].handover, record_at(pool, i));
}

/* == Ending == */

static void clear_up_after(struct pool *pool, unsigned index, int status)
{
	const struct server *server = pool->server;
	struct child *child = &pool->children[index];
	bool may_exit = forks_per_connection(server->config) || server->roster->stopping;
	bool evicted = record_at(pool, index)->standing == EVICTED;

	strangers_remove(&pool->strangers, &child->stranger);
	if (WIFSIGNALED(status) && !evicted)
		log_line("worker %d was killed by signal %d", (int)child->pid, WTERMSIG(status));
	else if (WIFEXITED(status) && (status != 0 || !may_exit))
		log_line("worker %d exited with status %d", (int)child->pid, WEXITSTATUS(status));
	/* Only a worker that exits with 0 is sure to have left the bus and the roster. */
	if (status != 0) {
		server->roster->events[evicted ? CLIENT_REFUSED : WORKER_FAILED]++;
		nudge_reap(server->bus, child->pid);
		roster_remove_clients_of(server->roster, record_at(pool, index));
	}
	record_at(pool, index)->member = 0;
	if (!forks_per_connection(server->config))
		take_back_clients(pool, index);
	handover_end(&child->handover);
	child->pid = 0;
	pool->living--;
}

static void wait_for_workers(struct pool *pool, int options)
{
	int status;

	for (pid_t pid; pool->living > 0 && (pid = waitpid(-1, &status, options)) > 0;)
		for (unsigned i = 0; i < pool->server->roster->worker_count; i++)
			if (pool->children[i].pid == pid)
				clear_up_after(pool, i, status);
}

bool pool_reap(struct pool *pool)
{
	unsigned before = pool->living;

	wait_for_workers(pool, WNOHANG);
	return pool->living < before;
}

void pool_ask_to_stop(struct pool *pool)
{
	struct roster *roster = pool->server->roster;

	roster->stopping = true;
	/* This is no broadcast, since on a named bus the reason means something else to others. */
	for (unsigned i = 0; i < roster->worker_count; i++)
		if (roster->workers[i].member)
			nudge_send(pool->server->bus, roster->workers[i].member, REASON_STOP);
}

void pool_release(struct pool *pool)
{
	struct roster *roster = pool->server->roster;

	for (unsigned i = 0; roster->stopping && i < roster->worker_count; i++)
		if (pool->children[i].pid && roster->workers[i].stage == RUNNING)
			return;
	for (unsigned i = 0; i < roster->worker_count; i++) {
		struct worker_record *record = &roster->workers[i];

		/* A signal to the whole process group may have reached the worker before us. */
		if (pool->children[i].pid && record->stage == QUIET &&
		    (roster->stopping || !told_to_stop())) {
			record->stage = RELEASED;
			nudge_send(pool->server->bus, record->member, REASON_STOP);
		}
	}
}

void pool_kill(struct pool *pool)
{
	for (unsigned i = 0; i < pool->server->roster->worker_count; i++)
		if (pool->children[i].pid > 0)
			kill(pool->children[i].pid, SIGKILL);
	wait_for_workers(pool, 0);
}
