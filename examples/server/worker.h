/* worker.h: the process that serves connections. */
#ifndef SERVER_WORKER_H
#define SERVER_WORKER_H

#include "process/membership.h"

/*
 * Serve until it is time to stop, and return the exit status. @fd is the channel on which clients
 * arrive or, with one worker to each connection, the client.
 */
int worker_run(const struct server *server, struct post *post, int fd);

#endif
