/*
 * handover.h: how clients get from the supervisor to a worker that serves many.
 *
 * The supervisor keeps each client's socket open until the worker has it. macOS takes a socket
 * whose only reference is in a message for garbage, and shuts its input.
 */
#ifndef SERVER_HANDOVER_H
#define SERVER_HANDOVER_H

#include "common/buffer.h"
#include "process/roster.h"

struct handover {
	int socket;         /* the supervisor's end of the pair, or -1 */
	struct buffer held; /* the fds that were sent and are still open here, oldest first */
	unsigned closed;    /* how many were sent before those */
};

/* Take over a client's @fd, or return false if it cannot be sent to @worker now. */
bool handover_send(struct handover *handover, struct worker_record *worker, int fd);
/* Close the fds that @worker has taken. */
void handover_close_taken(struct handover *handover, const struct worker_record *worker);
/* Close the supervisor's end, and every fd that is held. */
void handover_end(struct handover *handover);

#endif
