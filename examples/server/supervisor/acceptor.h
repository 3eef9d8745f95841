/*
 * acceptor.h: accepting clients. Only the supervisor does, so a new client wakes no worker but the
 * one that gets it.
 */
#ifndef SERVER_ACCEPTOR_H
#define SERVER_ACCEPTOR_H

#include <nudge.h>
#include <stdbool.h>

#include "base/config.h"
#include "supervisor/listening.h"

enum {
	LISTENING_SOCKETS = MAX_REPEATS + 1
};

struct acceptor {
	int sockets[LISTENING_SOCKETS];
	int count;
	struct sockaddr_un unix_address; /* of the socket that we made, or with an empty path */
	int spare_fd; /* closed to make room for a client, who is then told that there is none */
	struct nudge_waitset *set;
	bool paused;
};

/* These three return false having logged why. Either way, acceptor_close() must follow. */
bool acceptor_open(struct acceptor *acceptor, const struct config *config);
/* Take over a socket that listens already, if @config allows its address. */
bool acceptor_adopt(struct acceptor *acceptor, const struct config *config, int fd);
/* Have @set report a listening socket whenever a client waits there. */
bool acceptor_watch(struct acceptor *acceptor, struct nudge_waitset *set);

/* Log the lines that say where the server listens, and so that it is ready. */
void acceptor_announce(const struct acceptor *acceptor);

enum {
	NO_CLIENT = -1,
	CANNOT_ACCEPT = -2, /* the client still waits, so pause or the wait set will spin */
};

/* Returns the socket of a client that waits at @listening_fd, NO_CLIENT or CANNOT_ACCEPT. */
int acceptor_take(struct acceptor *acceptor, int listening_fd);
/* While it is paused, the wait set reports no client. */
void acceptor_set_paused(struct acceptor *acceptor, bool paused);

/* Remove the file of the Unix socket. A worker closes its copies, but must not do this. */
void acceptor_unlink(const struct acceptor *acceptor);
void acceptor_close(struct acceptor *acceptor);

#endif
