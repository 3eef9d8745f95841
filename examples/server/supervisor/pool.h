/*
 * pool.h: the supervisor's workers: starting them, giving them clients, and clearing up after them.
 */
#ifndef SERVER_POOL_H
#define SERVER_POOL_H

#include "access/strangers.h"
#include "common/buffer.h"
#include "process/membership.h"
#include "supervisor/acceptor.h"
#include "supervisor/scrapers.h"

struct pool {
	struct server *server;
	/* These three are the supervisor's. A new worker closes its copies of them. */
	struct membership *membership;
	struct acceptor *acceptor;
	struct scrapers *scrapers;

	struct child *children; /* one for each worker's record in the roster */
	unsigned living;
	unsigned last_chosen;   /* the index of the worker that got the latest client */
	int supervisor_pipe;    /* its write end, which no worker keeps */
	struct buffer unplaced; /* the fds of clients that no worker could take yet, oldest first */
	struct strangers
		strangers; /* per-connection workers' clients; some may have logged in since */
};

/*
 * Give @server its roster and its supervisor_pipe. No worker starts yet.
 * Returns false having logged why. Either way, pool_close() must follow.
 */
bool pool_open(struct pool *pool, struct server *server, struct membership *membership,
               struct acceptor *acceptor, struct scrapers *scrapers);
void pool_close(struct pool *pool);

/* Start those of --workers that are missing. Returns false, having logged why, on failure. */
bool pool_fill(struct pool *pool);
/* Whether each of --workers has joined the bus. */
bool pool_ready(const struct pool *pool);

/* Take over a client's socket, which may become `unplaced`. */
void pool_place(struct pool *pool, int fd);
/* Find another worker for the clients that are unplaced, or that a stalled one has not taken. */
void pool_retry(struct pool *pool);
/* Whether pool_fill() or pool_retry() may have work that no event announces. */
bool pool_needs_ticks(const struct pool *pool);
/* Close our copies of the sockets that the workers have taken. */
void pool_close_taken(struct pool *pool);

/* Clear up after the workers that have ended. Returns whether there were any. */
bool pool_reap(struct pool *pool);
/* Ask every worker to disconnect its clients and exit. */
void pool_ask_to_stop(struct pool *pool);
/* Let the quiet workers close their connections: at a stop, only once all are quiet. */
void pool_release(struct pool *pool);
/* Kill the workers that are left, and wait for them. */
void pool_kill(struct pool *pool);

static inline bool pool_is_congested(const struct pool *pool)
{
	return pool->unplaced.size > 0;
}

#endif
