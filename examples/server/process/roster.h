/*
 * roster.h: the little that the server's processes share beside the bus: a record of each worker
 * and of each client, in shared memory. On a named bus anyone can send us any reason, so a reason
 * proves nothing, and only tells its receiver to look here.
 */
#ifndef SERVER_ROSTER_H
#define SERVER_ROSTER_H

#include <nudge.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "process/activity.h"
#include "process/counters.h"
#include "process/databases.h"

#define REASON_STOP NUDGE_REASON(0)    /* the server is stopping, or a worker is released */
#define REASON_WORKERS NUDGE_REASON(1) /* a worker has started, gone quiet or ended */
#define REASON_CANCEL NUDGE_REASON(2)  /* a client's record is marked as cancelled */
#define REASON_TAKEN NUDGE_REASON(3)   /* a worker has taken sockets that were handed over */
#define REASON_RELOAD NUDGE_REASON(4)  /* the supervisor has had SIGHUP */
#define REASON_STALLED NUDGE_REASON(8) /* a worker's record is marked as stalled */

/* How far a worker has got with ending. */
enum stage {
	RUNNING,
	QUIET,    /* it will commit nothing more */
	RELEASED, /* the supervisor's answer: no other worker is left to wait for */
};

/* How far the client of a per-connection worker has got. It leaves the first state only once. */
enum standing {
	LOGGING_IN,
	LOGGED_IN,
	EVICTED /* by the supervisor, which is about to kill the worker */
};

/* The supervisor resets this before it forks the worker. From then on, both write to it. */
struct worker_record {
	_Alignas(64) _Atomic nudge_id member; /* 0 until the worker has joined the bus */
	atomic_int sockets;                   /* handed to it and not yet closed */
	atomic_uint taken; /* sockets that have left its handover since it started */
	_Atomic enum stage stage;
	_Atomic enum standing standing;
	_Atomic uint64_t notified, delivered; /* by every worker that has had this record */
	atomic_bool stalled; /* it has kept a new client waiting; only the worker clears this */
};

/* A connection has one from its start-up on, and its worker fills it in. */
struct client_record {
	struct worker_record *_Atomic worker; /* NULL if this record is free */
	atomic_int pid;                       /* a cancel request must have this and the secret */
	atomic_uint secret;
	atomic_bool by_password; /* it logged in so, and a cancel request need not be trusted */
	atomic_bool cancelled;
};

struct roster {
	atomic_bool stopping;    /* every worker is to end */
	atomic_bool moving;      /* and the reason is that the bus has been replaced */
	atomic_uint next_client; /* where the search for a free record starts */
	atomic_uint next_pid;
	unsigned worker_count, client_count; /* of records, whether in use or not */
	struct client_record *clients;
	struct activity *activities; /* one for each client's record */
	_Atomic uint64_t events[EVENTS];
	struct databases databases;
	struct worker_record workers[];
};

/* Children inherit it at the same address. Returns NULL and sets errno on failure. */
struct roster *roster_create(unsigned workers, unsigned clients);

/* Add a client under @pid, or under a made-up one if that is 0. Returns NULL if it is full. */
struct client_record *roster_add_client(struct roster *roster, struct worker_record *worker,
                                        int pid);
static inline struct activity *roster_activity(const struct roster *roster,
                                               const struct client_record *client)
{
	return &roster->activities[client - roster->clients];
}

/* For the client's own worker. */
void roster_remove_client(struct client_record *client);
/* For the supervisor: remove the clients of a worker that has died. */
void roster_remove_clients_of(struct roster *roster, const struct worker_record *worker);
/*
 * Mark the client that has @pid and @secret as cancelled, and wake its worker. Unless the request
 * is from a @trusted peer, that client must have logged in by password.
 */
void roster_cancel(struct roster *roster, struct nudge_bus *bus, int pid, unsigned secret,
                   bool trusted);

#endif
