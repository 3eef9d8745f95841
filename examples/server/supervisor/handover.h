/*
 * handover.h: how clients get from the supervisor to a worker that serves many.
 *
 * The supervisor keeps each client's socket open until the worker has it. macOS takes a socket
 * whose only reference is in a message for garbage, and shuts its input.
 *
 * It also keeps the worker's end of the pair, to take back the clients of a worker that has stalled
 * or died. The kernel gives each client to only one of the two.
 */
#ifndef SERVER_HANDOVER_H
#define SERVER_HANDOVER_H

#include "common/buffer.h"
#include "process/roster.h"

struct handover {
	int our_end, workers_end; /* of the pair of sockets, or -1 */
	struct buffer held;       /* the fds that were sent and are still open here, oldest first */
	unsigned closed;          /* how many were sent before those */
	int64_t since;            /* when the oldest of them became the next to be taken */
};

#define NO_HANDOVER ((struct handover){.our_end = -1, .workers_end = -1})

/* Returns false and sets errno on failure. */
bool handover_begin(struct handover *handover);
/* Take over a client's @fd, or return false if it cannot be sent to @worker now. */
bool handover_send(struct handover *handover, struct worker_record *worker, int fd);
/* Close the fds that @worker has taken. */
void handover_close_taken(struct handover *handover, const struct worker_record *worker);
/* Returns a client that @worker has not taken, or -1. */
int handover_take_back(struct handover *handover, struct worker_record *worker);
/* Close both ends, and every fd that is held. */
void handover_end(struct handover *handover);

static inline bool handover_pending(const struct handover *handover)
{
	return handover->held.size > 0;
}

#endif
