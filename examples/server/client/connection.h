/*
 * connection.h: a worker's connections. Each is a session and its socket. A turn of worker.c's loop
 * ends with connections_flush(), and until then no connection that has an event is freed.
 */
#ifndef SERVER_CONNECTION_H
#define SERVER_CONNECTION_H

#include <urcu/list.h>

#include "access/strangers.h"
#include "execute/session.h"

struct connections {
	struct worker_state *worker;
	struct nudge_waitset *set; /* the data of a socket's event is its connection */
	struct cds_list_head all;
	struct cds_list_head timed;   /* those that must start up or close by a deadline */
	struct cds_list_head waiting; /* those whose commit or password waits, longest first */
	struct strangers strangers;
	int64_t stranger_time[2]; /* spent in this turn, by whether they came in a crowd */
};

struct connection;

void connections_init(struct connections *connections, struct worker_state *worker,
                      struct nudge_waitset *set);
/* For admit_client(). A client that comes while the worker is @short_of_files will be refused. */
void connections_add(struct connections *connections, int fd, bool short_of_files);
/* Tell @stranger, which is one of `strangers`, the worker's error, and close its socket at once. */
void connection_cut_off(struct stranger *stranger);
/* Read and act on what the wait set has reported. Frees no connection. */
void connection_event(struct connection *connection, uint32_t events);
/* Try again the commits that found no room on the bus, and the passwords that had to wait. */
void connections_retry(struct connections *connections);
/* Have the next flush close the connections that are past their deadline. */
void connections_expire(struct connections *connections);
/* Write to each connection that has anything new, and close those that are finished. */
void connections_flush(struct connections *connections);
/*
 * Stop serving: write each client what it is owed and then @why, and close those that have it all.
 * Call it until none exists, and nothing else meanwhile. Past @deadline it closes the rest too.
 */
void connections_see_off(struct connections *connections, const struct error *why,
                         int64_t deadline);

static inline bool connections_exist(struct connections *connections)
{
	return !cds_list_empty(&connections->all);
}

/* Whether connections_retry() or connections_expire() may have work that no event announces. */
static inline bool connections_need_ticks(struct connections *connections)
{
	return !cds_list_empty(&connections->timed) || !cds_list_empty(&connections->waiting);
}

#endif
