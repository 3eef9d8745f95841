/* worker.h: the process that serves connections. */
#ifndef SERVER_WORKER_H
#define SERVER_WORKER_H

#include "process/server.h"

/*
 * All that a child of pool.c does: join the bus, serve until it is time to stop, and return the
 * exit status. @record is its own in the roster. @fd is the socket over which the supervisor hands
 * over clients or, with one worker to each connection, the client's own.
 */
int worker_run(const struct server *server, struct worker_record *record, int fd);

#endif
