/*
 * handover.h: the way by which clients get from the supervisor to a worker that takes many.
 *
 * The supervisor keeps each socket open until the worker has it. macOS takes a socket whose only
 * reference is in a message for garbage, and shuts its input.
 */
#ifndef SERVER_HANDOVER_H
#define SERVER_HANDOVER_H

#include "base/alloc.h"
#include "process/roster.h"

/* The supervisor's end. */
struct handover {
	int channel;        /* or -1 */
	struct buffer held; /* the sockets that were sent and are still open here, oldest first */
	unsigned released;  /* how many came before them */
};

/* Takes over @fd, or returns false if the worker at @post cannot be sent it now. */
bool handover_send(struct handover *handover, struct post *post, int fd);
/* Close the sockets that the worker at @post has taken. */
void handover_release(struct handover *handover, const struct post *post);
/* Close the channel, and every socket that is held. */
void handover_end(struct handover *handover);

#endif
