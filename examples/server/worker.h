/* worker.h: the process that serves connections. */
#ifndef SERVER_WORKER_H
#define SERVER_WORKER_H

#include "process/server.h"

/*
 * Serve until it is time to stop, and return the exit status. @fd is the socket over which the
 * supervisor hands over clients or, with one worker to each connection, the client's own.
 */
int worker_run(const struct server *server, struct worker_record *record, int fd);

#endif
