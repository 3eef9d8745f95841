/*
 * roster.h: the little that the server's processes share beside the bus: who the workers are, and
 * which connections are open. On a named bus anyone can send us any reason, so a reason only says
 * to look here.
 */
#ifndef SERVER_ROSTER_H
#define SERVER_ROSTER_H

#include <nudge.h>
#include <stdatomic.h>
#include <stdbool.h>

#define REASON_STOP NUDGE_REASON(0)    /* the server is stopping */
#define REASON_WORKERS NUDGE_REASON(1) /* one of them has started or ended */
#define REASON_CANCEL NUDGE_REASON(2)  /* a seat is marked as cancelled */
#define REASON_TAKEN NUDGE_REASON(3)   /* a worker has taken sockets from its channel */

/* One for each worker process. */
struct post {
	_Atomic nudge_id member; /* 0 until it has joined the bus */
	atomic_int sockets;      /* handed to it and not yet closed */
	atomic_uint taken; /* from its channel since it started, with any that were lost there */
};

/* One for each connection that has started up. Its post's worker fills it in. */
struct seat {
	struct post *_Atomic post; /* NULL if free */
	atomic_int pid;
	atomic_uint secret;
	atomic_bool cancelled;
};

struct roster {
	atomic_bool stopping;
	atomic_uint next_seat, next_pid;
	unsigned post_count, seat_count;
	struct seat *seats;
	struct post posts[];
};

/* Children inherit it at the same address. Returns NULL and sets errno on failure. */
struct roster *roster_create(unsigned posts, unsigned seats);

/* Seat a connection under @pid, or under a number of its own if that is 0. NULL if all are taken.
 */
struct seat *roster_seat(struct roster *roster, struct post *post, int pid);
void seat_leave(struct seat *seat);
/* Free the seats of a worker that has died. */
void roster_evict(struct roster *roster, const struct post *post);
void roster_cancel(struct roster *roster, struct nudge_bus *bus, int pid, unsigned secret);

#endif
